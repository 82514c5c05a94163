import WebGroundwork

/// Finds the list in an envelope, for a feed, `pages` and `records`.
enum ListFinder {
  private static let usualKeys: Set<String> = ["cats", "data", "results", "items", "records"]
  /// Lists that describe a page, and are never its items.
  private static let metadataKeys: Set<String> = [
    "links", "meta", "sort", "pageable", "errors", "warnings", "messages", "included", "facets", "filters",
  ]

  static func list(at path: String, in root: JSONNode, subject: String) throws(BreedError) -> JSONNode {
    var node = root
    for key in path.split(separator: ".").map(String.init) {
      guard let child = node.child(key) else {
        let place = node.path.isEmpty ? "the \(subject)" : "\"\(node.name)\""
        let cause = "\(place) has no \"\(key.excerpt())\"; \(node.keysInWords)"
        throw BreedError(.malformedFeed, "The records' path \"\(path.excerpt())\" is not there: \(cause).")
      }
      node = child
    }
    return node
  }

  /// The lists whose keys suggest that they hold the items. `name` says what the items are, such as "breeds".
  static func candidates(in root: JSONNode, named name: String) -> [JSONNode] {
    if root.value.list != nil { return [root] }
    if let named = root.value[name], named.list != nil { return [JSONNode(path: [name], value: named)] }
    return nearLists(in: root).filter { isUsual($0, name: name) }
  }

  static func isUsual(_ list: JSONNode, name: String) -> Bool {
    (!name.isEmpty && list.key.hasSuffix(name.looseKey)) || usualKeys.contains(list.key)
  }

  /// The lists near the top of an envelope that could hold records, whatever their keys.
  static func listsOfObjects(in root: JSONNode) -> [JSONNode] {
    nearLists(in: root).filter { !isMetadata($0) && $0.value.list?.first.map { $0.object != nil } != false }
  }

  static func isMetadata(_ node: JSONNode) -> Bool { !metadataKeys.isDisjoint(with: node.path.map(\.looseKey)) }

  private static func nearLists(in root: JSONNode) -> [JSONNode] {
    (root.children + root.children.flatMap(\.children)).filter { $0.value.list != nil }
  }
}
