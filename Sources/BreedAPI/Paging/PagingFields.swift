import WebGroundwork

/// The values in a page's metadata and headers that may describe its paging, grouped by what their names mean.
///
/// ``PagingHints`` decides what they say together. Keys are listed as `looseKey` gives them.
struct PagingFields {
  private static let totalHeaders: [String] = [
    "Pagination-Count", "X-Total-Count", "Total-Count", "X-Total", "Total", "X-WP-Total", "X-Pagination-Total-Count",
  ]
  private static let pageCountHeaders: [String] = [
    "X-Total-Pages", "Total-Pages", "X-WP-TotalPages", "X-Page-Count", "X-Pagination-Page-Count",
  ]
  private static let numberHeaders: [String] = [
    "Pagination-Page", "Current-Page", "X-Page", "X-Pagination-Current-Page",
  ]
  private static let nextHeaders: [String] = [
    "Next-Page", "X-Next-Page", "Next-Cursor", "X-Next-Cursor", "X-Next-Page-Token", "X-Continuation-Token",
    "X-MS-Continuation",
  ]
  private static let nextKeys: Set<String> = [
    "next", "nextpageurl", "nexturl", "nextlink", "nextpage", "nextcursor", "nextpagecursor", "nextpagetoken",
    "nexttoken", "nextcontinuationtoken", "continuationtoken", "continuation", "lastevaluatedkey", "nextoffset",
    "hasmore", "hasnext", "hasnextpage", "@odata.nextlink", "odata.nextlink",
  ]
  private static let markerKeys: Set<String> = ["cursor", "endcursor", "aftercursor", "pagetoken"]
  private static let totalKeys: Set<String> = [
    "count", "total", "totalcount", "totalitems", "totalrecords", "totalresults", "totalelements", "@odata.count",
    "odata.count",
  ]
  private static let pageCountKeys: Set<String> = [
    "totalpages", "pagecount", "lastpage", "pages", "numpages", "nbpages", "pagescount", "numberofpages",
  ]
  /// The names of the objects in which servers group their paging keys.
  private static let groups: Set<String> = [
    "links", "meta", "metadata", "responsemetadata", "pagination", "xpagination", "paging", "pager", "pagy", "info",
    "pageinfo", "page", "pages", "cursor", "cursors",
  ]

  /// The values that say what follows this page, including those that say that nothing does.
  let next: [JSONNode]
  /// Cursors whose names do not say that a page follows. Some servers send one with their last page too.
  let markers: [JSONNode]
  /// How many items the whole list has. The value is negative if the server has not counted the list.
  let total: PagingHints.Count?
  let pageCount: PagingHints.Count?
  /// This page's own number.
  let number: Int?
  /// How many items come before this page.
  let offset: PagingHints.Count?
  /// How many items a full page has.
  let size: PagingHints.Count?
  /// The members of the metadata and of its groups.
  private let near: [JSONNode]

  init(_ envelope: Envelope?, header: (String) -> String?) {
    func headers(_ names: [String]) -> [JSONNode] {
      names.compactMap { name in header(name).map { JSONNode(path: [name], value: Breed.Detail($0)) } }
    }
    // Some servers put the whole of their metadata, as JSON, in one header.
    let packed = header("X-Pagination").flatMap { try? JSONTree.parse(Data($0.utf8), unless: Cancellation()) }
    let near = Self.withGroups((envelope?.members ?? []) + [JSONNode(path: ["X-Pagination"], value: packed ?? .null)])
    func first(_ keys: String...) -> PagingHints.Count? {
      keys.lazy.compactMap { key in Self.counts(near.filter { $0.key == key }).first }.first
    }
    // Elsewhere in the metadata, a `count` may count anything, so only a `total` is used, as a fallback.
    let far = envelope?.allValues.filter { $0.key.hasPrefix("total") } ?? []
    func count(_ names: [String], _ keys: Set<String>) -> PagingHints.Count? {
      Self.counts(headers(names)).first ?? Self.largest(keys, among: near) ?? Self.largest(keys, among: far)
    }
    self.near = near
    next = near.filter(Self.tellsOfNextPage) + headers(Self.nextHeaders)
    markers = near.filter { node in
      (Self.markerKeys.contains(node.key) || (node.key == "after" && node.path.count > 1)) && node.value.depth == 0
    }
    total = count(Self.totalHeaders, Self.totalKeys)
    pageCount = count(Self.pageCountHeaders, Self.pageCountKeys)
    let stated = first("currentpage", "page", "pagenumber") ?? (pageCount == nil ? nil : first("number"))
    number = (Self.counts(headers(Self.numberHeaders)).first ?? stated).flatMap { Int32(exactly: $0.value) }.map(
      Int.init)
    offset = first("offset", "skip").flatMap { (0...Int(Int32.max)).contains($0.value) ? $0 : nil }
    size = first("perpage", "pagesize", "limit")
  }

  func has(_ key: String) -> Bool { near.contains { $0.key == key && $0.value.object == nil } }

  private static func withGroups(_ members: [JSONNode]) -> [JSONNode] {
    members + members.filter { groups.contains($0.key) }.flatMap { withGroups($0.children) }
  }

  private static func tellsOfNextPage(_ node: JSONNode) -> Bool {
    switch node.key {
    // A numeric offset is this page's position. Airtable's string offset is a cursor.
    case "offset": !node.isBlank && node.value.text != nil && node.wholeNumber == nil
    case "last": node.value.flag != nil
    default: nextKeys.contains(node.key)
    }
  }

  private static func largest(_ keys: Set<String>, among nodes: [JSONNode]) -> PagingHints.Count? {
    counts(nodes.filter { keys.contains($0.key) }).max { $0.value < $1.value }
  }

  private static func counts(_ nodes: [JSONNode]) -> [PagingHints.Count] {
    nodes.compactMap { node in node.wholeNumber.map { (node.name, $0) } }
  }
}
