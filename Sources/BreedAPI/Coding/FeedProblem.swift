import BreedSupport

/// Why a record was skipped or a field dropped.
enum FeedProblem {
  case notAnObject
  case noName(keys: [String])
  case unusableName
  case repeatedName(of: Int)
  case unreadable(field: String, expected: String, found: String?)

  static func describe(_ keys: [String]) -> String {
    guard !keys.isEmpty else { return "it is an empty object" }
    let shown = keys.sorted().prefix(10).map { "\"\($0.excerpt(limit: 30))\"" }
    return "its keys are " + shown.joined(separator: ", ") + (keys.count > 10 ? " and \(keys.count - 10) more" : "")
  }

  func cause() -> String {
    switch self {
    case .notAnObject: "it is not an object with a \"name\""
    case .noName(let keys): "it has no \"name\"; \(Self.describe(keys))"
    case .unusableName: "its \"name\" is blank or not readable text"
    case .repeatedName(let first): "its \"name\" repeats that of record \(first)"
    case .unreadable(let field, let expected, let found):
      "\"\(field)\" is not \(expected)" + (found.map { " (\"\($0.excerpt())\")" } ?? "")
    }
  }

  func warning() -> String {
    if case .unreadable = self { return "\(cause()), so the field was dropped." }
    return "skipped, as \(cause())."
  }
}
