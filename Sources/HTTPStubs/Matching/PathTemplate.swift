/// A path with at most one `{name}` in each segment, such as `/breeds/{name}.json`.
struct PathTemplate: Sendable {
  private enum Segment {
    case literal(String)
    case capture(prefix: Substring, name: String, suffix: Substring)
  }

  private let segments: [Segment]

  /// Returns nil if there is no placeholder.
  init?(_ texts: [String]) {
    guard texts.contains(where: { $0.contains("{") }) else { return nil }
    segments = texts.map { text in
      guard let open = text.firstIndex(of: "{"), let close = text[open...].firstIndex(of: "}") else {
        return .literal(text)
      }
      return .capture(
        prefix: text[..<open], name: String(text[open..<close].dropFirst()), suffix: text[close...].dropFirst())
    }
  }

  /// Returns nil if the path does not fit.
  func captures(in path: [String]) -> [String: String]? {
    guard path.count == segments.count else { return nil }
    var captures: [String: String] = [:]
    for (segment, text) in zip(segments, path) {
      switch segment {
      case .literal(let literal):
        guard text == literal else { return nil }
      case .capture(let prefix, let name, let suffix):
        let value = text.dropFirst(prefix.count).dropLast(suffix.count)
        guard text.hasPrefix(prefix), text.hasSuffix(suffix), !value.isEmpty else { return nil }
        captures[name] = String(value)
      }
    }
    return captures
  }
}
