import WebGroundwork

/// Where the items are in one page of an app's list, and the metadata around them.
package struct ListLayout: Sendable {
  /// The most records that a list may have. A larger `total` that stands alone is more likely a price.
  private static let totalLimit: Int = 10_000
  /// How many items of each list are looked at. A list of links or errors is no longer, and the items are decoded later.
  private static let itemLimit: Int = 20

  /// The keys that lead to the items; nil if the page has no list, and so no items.
  package let path: [String]?
  private let envelope: Envelope?
  /// How many items the envelope holds.
  private let count: Int?

  /// `name` is the last segment of the list's URL, which an envelope often repeats as the list's key.
  package init(of json: Data, itemsAt itemsPath: String?, name: String) throws(BreedError) {
    // A bare list has no metadata, so it need not be parsed here.
    guard json.first != UInt8(ascii: "[") || itemsPath != nil else {
      (path, envelope, count) = ([], nil, nil)
      return
    }
    guard let tree = try? JSONTree.parse(json, itemLimit: Self.itemLimit, unless: Cancellation()) else {
      throw BreedError(.malformedFeed, "The reply \(JSONFault(in: json)?.description ?? "is not valid JSON").")
    }
    let root = JSONNode(value: tree)
    let list: JSONNode? =
      if tree.isNull {
        nil
      } else if let itemsPath {
        try ListFinder.list(at: itemsPath, in: root, subject: "reply")
      } else {
        try Self.guess(in: root, name: name)
      }
    guard list?.value.list != nil || list?.value.isNull != false else {
      throw BreedError(.malformedFeed, "The reply's \"\(list?.name ?? "")\" is not a list.")
    }
    if list?.value.list?.isEmpty != false, let error = Envelope.error(in: root) {
      throw BreedError(.malformedFeed, "The reply is an error, not a list: \(error.quotation).")
    }
    path = list?.value.list == nil ? nil : list?.path
    envelope = Envelope(around: list?.path ?? [""], in: root)
    count = list?.value.list?.count ?? 0
  }

  /// `header` returns one of the page's headers.
  package func hints(header: (String) -> String?) -> PagingHints {
    PagingHints(envelope, count: count, totalLimit: Self.totalLimit, header: header)
  }

  private static func guess(in root: JSONNode, name: String) throws(BreedError) -> JSONNode? {
    let usual = ListFinder.candidates(in: root, named: name)
    if let only = usual.first, usual.count == 1, only.path.isEmpty || only.key == name.looseKey { return only }
    let others = ListFinder.listsOfObjects(in: root).filter { list in !usual.contains { $0.path == list.path } }
    let filled = others.filter { $0.value.list?.isEmpty == false }
    let lists = usual.isEmpty && filled.isEmpty ? Array(others.prefix(1)) : usual + filled
    if lists.count == 1 { return lists[0] }
    // Some servers leave an empty list out, or send it as null.
    let isEmpty =
      PagingHints(Envelope(around: [""], in: root)) { _ in nil }.total?.value == 0 || Envelope.error(in: root) != nil
      || root.children.contains { $0.value.isNull && ListFinder.isUsual($0, name: name) }
    if lists.isEmpty, isEmpty { return nil }
    let cause =
      lists.isEmpty
      ? "no list; \(root.keysInWords)"
      : "several lists: " + lists.prefix(10).map { "\"\($0.name)\"" }.joined(separator: ", ")
    throw BreedError(.malformedFeed, "The reply has \(cause). Give the path to its items as `itemsAt:`.")
  }
}
