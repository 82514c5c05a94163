import WebGroundwork

/// What a page's metadata and headers say about the rest of its list.
package struct PagingHints: Sendable {
  /// A count, and the key or header that gave it.
  package typealias Count = (name: String, value: Int)

  static let rangeHeader: String = "Content-Range"

  let envelope: Envelope?
  /// The link to the next page.
  let link: String?
  /// The key that indicates a next page, whether by a link, a cursor, a number or a flag.
  let nextKey: String?
  /// The key of a cursor that indicates a next page, unless the list's whole total has come.
  let markerKey: String?
  /// Whether only a cursor leads to the next page, so that asking for a number would not help.
  let needsCursor: Bool
  /// Whether the server states that no page follows.
  package let isLast: Bool
  /// Whether the page has no paging information at all. The page may be the whole list, or the server may have
  /// truncated the list without saying so.
  package let isSilent: Bool
  /// How many items the whole list has.
  package let total: Count?
  let pageCount: Count?
  /// This page's own number.
  let number: Int?
  /// The query item that takes a page's number. Strapi has one of its own.
  let numberName: String
  /// How many items come before this page, and the query item that takes such a count.
  let offset: Count?
  /// Whether the page has a `Content-Range` of items.
  let hasRange: Bool
  /// The page size in TheCatAPI's `Pagination-Limit` header, which the request for each later page must repeat.
  let limit: String?
  /// Whether it is one of Laravel's pages, whose links leave out the request's query.
  let dropsQuery: Bool

  /// - Parameters:
  ///   - envelope: The page's metadata, if it has any.
  ///   - count: How many items the page has, if that is known.
  ///   - totalLimit: A larger `total` in the body, with no other sign of paging, is ignored, since it may be a price.
  ///   - header: Returns one of the reply's headers.
  init(_ envelope: Envelope?, count: Int? = nil, totalLimit: Int = .max, header: (String) -> String?) {
    let fields = PagingFields(envelope, header: header)
    let links = LinkHeader(header("Link") ?? "")
    let range = ItemRange(header(Self.rangeHeader))
    let signs = Self.signsOfNextPage(among: fields.next)
    let linked = signs.first { Self.link(in: $0) != nil }
    self.envelope = envelope
    link = links["next"] ?? linked.flatMap(Self.link)
    pageCount = fields.pageCount.flatMap { $0.value < 0 ? nil : $0 }
    let nextNumber = signs.first { $0.key.hasSuffix("nextpage") }?.wholeNumber.flatMap(Int32.init(exactly:))
    number = fields.number ?? nextNumber.map { Int($0) - 1 }
    numberName = pageCount?.name == "meta.pagination.pageCount" ? "pagination[page]" : "page"
    offset =
      range?.bounds.map { ("offset", $0.first) }
      ?? fields.offset.map { ($0.name.lowercased().hasSuffix("skip") ? "skip" : "offset", $0.value) }
    hasRange = range != nil
    limit = header("Pagination-Limit").flatMap { Int($0) }.map(String.init)
    dropsQuery = fields.has("perpage") && fields.has("path")

    let hasLinks = ["next", "prev", "first", "last"].contains { links[$0] != nil }
    let tellsOfNext = !fields.next.isEmpty || hasLinks
    let hasWords = tellsOfNext || !fields.markers.isEmpty || hasRange || fields.pageCount != nil
    let hasPosition = number != nil || offset != nil
    // Many servers give the page's own length as `count`, so that says nothing of the list unless a key ends it.
    let countsPage =
      fields.total.map { $0.value == count && $0.value > 0 && $0.name.split(separator: ".").last == "count" } == true
      && (fields.next.isEmpty || !signs.isEmpty)
    let stated = range?.total.map { (Self.rangeHeader, $0) } ?? (countsPage ? nil : fields.total)
    let isPrice =
      stated.map { $0.value > totalLimit && Self.mayBePrice($0.name) && header($0.name) == nil } == true
      && !hasWords && !hasPosition && fields.size == nil
    total = stated.flatMap { $0.value < 0 || isPrice ? nil : $0 }

    // A server that has not counted its list shows the end only by a page that is short or empty.
    let isUncounted = total == nil && pageCount == nil && !tellsOfNext
    let isShort = count.flatMap { count in fields.size.map { count < $0.value } ?? (count == 0 ? true : nil) }
    let negative = stated.flatMap { $0.value < 0 ? $0.name : nil }
    let fullSize = hasPosition && isShort == false && fields.size?.value ?? 0 > 0 ? fields.size?.name : nil
    let openKey = range?.bounds != nil ? Self.rangeHeader : isShort == true ? nil : negative ?? fullSize
    nextKey = (linked ?? signs.first)?.name ?? (links["next"] != nil ? "Link" : isUncounted ? openKey : nil)
    markerKey = fields.next.isEmpty && !hasLinks ? fields.markers.first(where: Self.isSet)?.name : nil
    needsCursor =
      (markerKey != nil || signs.contains(where: Self.isCursor)) && !hasPosition && pageCount == nil
    let endsRange = range.map { range in range.bounds.map { $0.last + 1 >= range.total ?? .max } ?? true } ?? false
    let endsInWords = !fields.next.isEmpty || !fields.markers.isEmpty || links["prev"] != nil
    isLast = nextKey == nil && markerKey == nil && (endsInWords || endsRange || (isUncounted && negative != nil))
    isSilent = !hasWords && nextKey == nil && (stated == nil || isPrice) && header("Pagination-Page") == nil
  }

  private static func mayBePrice(_ name: String) -> Bool { name.split(separator: ".").last?.lowercased() == "total" }

  private static func signsOfNextPage(among nodes: [JSONNode]) -> [JSONNode] {
    // Pagy makes a `next_url` for its last page too.
    if nodes.contains(where: { $0.path.suffix(2) == ["pagy", "next"] && $0.value.isNull }) { return [] }
    return nodes.filter { $0.key == "last" ? $0.value.flag == false : isSet($0) }
  }

  private static func isSet(_ node: JSONNode) -> Bool {
    !node.isBlank && node.value.flag != false && (node.wholeNumber ?? 1) > 0
  }

  private static func isCursor(_ node: JSONNode) -> Bool {
    ["cursor", "token", "continuation", "key"].contains(where: node.key.hasSuffix)
      || (node.value.text != nil && node.wholeNumber == nil && !node.key.hasPrefix("has"))
  }

  private static func link(in node: JSONNode) -> String? {
    guard node.key != "offset", let text = (node.value["href"] ?? node.value["url"] ?? node.value).text?.trimmed else {
      return nil
    }
    let isPath = text.hasSuffix(".json") || ["/", "./", "../"].contains(where: text.hasPrefix)
    return isPath || text.contains("://") || text.contains("?") ? text : nil
  }
}
