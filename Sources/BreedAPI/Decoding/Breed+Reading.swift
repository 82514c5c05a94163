import WebGroundwork

extension Breed {
  /// Sets a field from a feed's value. Returns nil on success, or else the expected type.
  mutating func assign(_ field: Field, from value: Detail, base: URL?) -> String? {
    switch field.property {
    case .text(_, let set):
      let number = value.number != nil && field != .name ? value.description : nil
      let list = value.list != nil && field == .temperament ? value.names?.joined(separator: ", ") : nil
      guard let text = value.text?.cleaned ?? number ?? list else { return "readable text" }
      set(&self, text)
    case .integer(_, let set):
      guard let integer = value.integer ?? value.text?.wholeNumber else { return "a whole number" }
      set(&self, integer)
    case .link(_, let set):
      guard let url = value.text?.cleaned?.webLink(base: base) else { return "an http or https link" }
      set(&self, url)
    case .names(_, let set):
      guard let names = value.names, !names.isEmpty else { return "a list of names" }
      set(&self, names)
    }
    return nil
  }
}

extension Breed.Detail {
  /// The items of a list of strings, or of one comma-separated string.
  fileprivate var names: [String]? {
    guard let list else { return text?.items.map(\.composed) }
    guard list.allSatisfy({ $0.isNull || $0.text != nil }) else { return nil }
    let names = list.compactMap { $0.text?.cleaned }
    return names.isEmpty ? nil : names
  }
}

extension String {
  private static let linkedFileTypes: [String] = [".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".heic", ".html"]

  /// Trimmed and in NFC; nil if nothing is left.
  var cleaned: String? {
    let text = trimmed
    return text.isEmpty ? nil : text.composed
  }

  /// Accepts at most two zeros after a decimal point, because "1.000" could also mean a thousand.
  fileprivate var wholeNumber: Int? {
    let text = trimmed
    return Int([".0", ".00"].first(where: text.hasSuffix).map { text.dropLast($0.count) } ?? text[...])
  }

  fileprivate func webLink(base: URL?) -> URL? {
    if let url = URL(link: self), url.isWebLink { return url }
    guard looksLikePath, let url = URL(link: self, relativeTo: base), url.isWebLink else { return nil }
    return url
  }

  /// Whether this is plausibly a relative link. Any string resolves against a base URL, so without this check "none",
  /// "n/a" and "www.example.com/cat" would become wrong links.
  private var looksLikePath: Bool {
    let steps = lowercased().prefix { $0 != "?" }.split(separator: "/", omittingEmptySubsequences: false)
    guard steps.count > 1 else { return Self.linkedFileTypes.contains { steps[0].hasSuffix($0) } }
    let startsWithHost = steps[0].contains(".") && !steps[0].hasPrefix(".")
    return !startsWithHost && steps != ["n", "a"]
  }
}
