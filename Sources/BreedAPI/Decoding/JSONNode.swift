import WebGroundwork

/// A JSON value together with its path in the page.
struct JSONNode: Sendable {
  var path: [String] = []
  let value: Breed.Detail

  /// The last key of its path, normalised for comparison.
  var key: String { path.last?.looseKey ?? "" }
  /// Its path, for a message.
  var name: String { path.isEmpty ? "." : path.joined(separator: ".").excerpt() }
  /// Its value, if that is a whole number or the digits of one.
  var wholeNumber: Int? { value.integer ?? value.text.flatMap { Int($0) } }
  var quotation: String { "its \"\(name)\" says \"\(value.description.excerpt(limit: 120))\"" }

  /// The members of an object, by key.
  var children: [JSONNode] {
    (value.object ?? [:]).sorted { $0.key < $1.key }.map { JSONNode(path: path + [$0.key], value: $0.value) }
  }

  /// The members of an object, and of the objects in it. Lists are not entered.
  var descendants: [JSONNode] { children.flatMap { [$0] + $0.descendants } }

  var keysInWords: String {
    guard let keys = value.object?.keys else { return "it is not an object" }
    guard !keys.isEmpty else { return "it is an empty object" }
    let shown = keys.sorted().prefix(10).map { "\"\($0.excerpt(limit: 30))\"" }
    return "its keys are " + shown.joined(separator: ", ") + (keys.count > 10 ? " and \(keys.count - 10) more" : "")
  }

  /// Whether it is null, a blank string, an empty list or an empty object.
  var isBlank: Bool {
    if let items = value.list { return items.allSatisfy { $0.isNull || $0.text?.trimmed.isEmpty == true } }
    return value.isNull || value.text?.trimmed.isEmpty == true || value.object?.isEmpty == true
  }

  /// The member with exactly this key, or else with another spelling of it.
  func child(_ key: String) -> JSONNode? {
    guard let key = value.object?.spelling(of: key), let member = value[key] else { return nil }
    return JSONNode(path: path + [key], value: member)
  }

  /// Follows keys into objects, and numbers into lists.
  func node(at steps: some Sequence<String>) -> JSONNode? {
    steps.reduce(self) { node, step -> JSONNode? in
      guard let node, let items = node.value.list else { return node?.child(step) }
      guard let index = Int(step), items.indices.contains(index) else { return nil }
      return JSONNode(path: node.path + [step], value: items[index])
    }
  }
}
