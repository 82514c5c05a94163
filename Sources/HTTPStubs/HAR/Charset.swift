/// HAR holds a body's text decoded, and a client expects the bytes that its `Content-Type` promises.
enum Charset {
  /// Browsers read Latin-1 and ASCII as Windows-1252, so their exports may contain its extra characters.
  private static let encodings: [String: [String.Encoding]] = [
    "utf-8": [.utf8], "utf8": [.utf8], "iso-8859-1": [.isoLatin1, .windowsCP1252],
    "latin1": [.isoLatin1, .windowsCP1252],
    "us-ascii": [.windowsCP1252], "iso-8859-2": [.isoLatin2], "windows-1250": [.windowsCP1250],
    "windows-1251": [.windowsCP1251], "windows-1252": [.windowsCP1252], "windows-1253": [.windowsCP1253],
    "windows-1254": [.windowsCP1254], "shift_jis": [.shiftJIS], "euc-jp": [.japaneseEUC], "utf-16": [.utf16],
    "utf-16le": [.utf16LittleEndian], "utf-16be": [.utf16BigEndian],
  ]

  /// Returns nil if Foundation cannot write the text in the type's charset.
  static func encode(_ text: String, as contentType: String?) -> Data? {
    guard let name = contentType.flatMap({ Body.parameter("charset", in: $0) }), !text.isEmpty else {
      return Data(text.utf8)
    }
    let known = encodings[name.lowercased()] ?? [.ascii]
    return known.lazy.compactMap { text.data(using: $0) }.first
  }
}
