/// Why a command ended without success.
struct Exit: Error {
  let status: Int32
  let message: String
  /// What to do about it.
  let hint: String?

  static func failure(_ message: String, hint: String? = nil) -> Exit { Exit(status: 1, message: message, hint: hint) }

  static func usage(_ message: String, hint: String? = nil) -> Exit { Exit(status: 2, message: message, hint: hint) }

  static func notFound(_ message: String, hint: String?) -> Exit { Exit(status: 3, message: message, hint: hint) }
}
