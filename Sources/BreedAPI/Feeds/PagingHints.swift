import WebGroundwork

/// The paging information in a page's metadata and headers.
struct PagingHints: Sendable {
  /// A count, and the key or header that gave it.
  typealias Count = (name: String, value: Int)

  private static let nextKeys: Set<String> = [
    "next", "nextpageurl", "nexturl", "nextlink", "nextpage", "nextcursor", "nextpagetoken", "nexttoken", "hasmore",
    "hasnext", "hasnextpage", "@odata.nextlink", "odata.nextlink",
  ]
  private static let totalKeys: Set<String> = [
    "count", "total", "totalcount", "totalitems", "totalrecords", "totalresults", "@odata.count", "odata.count",
  ]
  private static let pageCountKeys: Set<String> = ["totalpages", "pagecount", "lastpage"]
  /// The objects that hold such keys.
  private static let groups: Set<String> = ["links", "meta", "pagination", "paging", "info", "pageinfo"]

  /// The link to the next page.
  let link: String?
  /// The key that indicates a next page, whether by a link, a cursor, a number or a flag.
  let nextKey: String?
  /// How many records the whole feed has.
  let total: Count?
  let pageCount: Count?

  /// `reply` is nil for a file.
  init(_ envelope: Envelope, reply: Reply?) {
    let near = Self.withGroups(envelope.members)
    let signs = near.filter(Self.namesNextPage)
    let linked = signs.first { Self.link(in: $0) != nil }
    link = reply?.nextLink ?? linked.flatMap(Self.link)
    nextKey = (linked ?? signs.first)?.name
    // Elsewhere in the metadata, a `count` may count anything, so only a `total` is used, as a fallback.
    let far = envelope.allValues.filter { $0.key.hasPrefix("total") }
    let header = reply?.totalCount.map { ("X-Total-Count", $0) }
    total = header ?? Self.largest(Self.totalKeys, among: near) ?? Self.largest(Self.totalKeys, among: far)
    pageCount = Self.largest(Self.pageCountKeys, among: near) ?? Self.largest(Self.pageCountKeys, among: far)
  }

  private static func withGroups(_ members: [JSONNode]) -> [JSONNode] {
    members + members.filter { groups.contains($0.key) }.flatMap { withGroups($0.children) }
  }

  private static func namesNextPage(_ node: JSONNode) -> Bool {
    guard !node.isBlank else { return false }
    // A numeric offset is this page's position. Airtable's string offset is a cursor.
    if node.key == "offset" { return node.value.text.map { Int($0) == nil } ?? false }
    let isFalse = node.value.flag == false || (node.value.integer ?? 1) <= 0
    return nextKeys.contains(node.key) && !isFalse
  }

  private static func link(in node: JSONNode) -> String? {
    guard node.key != "offset", let text = (node.value["href"] ?? node.value["url"] ?? node.value).text?.trimmed else {
      return nil
    }
    let isPath = text.hasSuffix(".json") || ["/", "./", "../"].contains(where: text.hasPrefix)
    return isPath || text.contains("://") || text.contains("?") ? text : nil
  }

  private static func largest(_ keys: Set<String>, among nodes: [JSONNode]) -> Count? {
    let counts = nodes.filter { keys.contains($0.key) }.compactMap { node -> Count? in
      (node.value.integer ?? node.value.text.flatMap { Int($0) }).map { (node.name, $0) }
    }
    return counts.max { $0.value < $1.value }
  }
}

extension Reply {
  var totalCount: Int? { header("X-Total-Count").flatMap { Int($0) } }

  /// The target of `<…>; rel="next"` in the `Link` header (RFC 8288). A link with an `anchor` describes another
  /// resource, so it is ignored.
  var nextLink: String? {
    var rest = (header("Link") ?? "")[...]
    while let start = rest.firstIndex(of: "<"), let end = rest[start...].firstIndex(of: ">") {
      let target = rest[start..<end].dropFirst()
      rest = rest[end...].dropFirst()
      let parameters = Self.takeParameters(from: &rest)
      let relations = (parameters["rel"] ?? "").lowercased().split(whereSeparator: \.isWhitespace)
      if relations.contains("next"), parameters["anchor", default: ""].isEmpty { return String(target).trimmed }
    }
    return nil
  }

  /// Reads `; name=value; name="value"` up to the comma that ends a link.
  private static func takeParameters(from rest: inout Substring) -> [String: String] {
    var parameters = [""]
    var isQuoted = false
    while let character = rest.popFirst(), isQuoted || character != "," {
      switch character {
      case "\"": isQuoted.toggle()
      case ";" where !isQuoted: parameters.append("")
      case "\\" where isQuoted: parameters[parameters.count - 1].append(rest.popFirst() ?? " ")
      default: parameters[parameters.count - 1].append(character)
      }
    }
    let pairs = parameters.map(\.keyAndValue).map { ($0.trimmed.lowercased(), $1.trimmed) }
    return Dictionary(pairs) { first, _ in first }
  }
}
