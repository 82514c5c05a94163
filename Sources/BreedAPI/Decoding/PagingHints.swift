import BreedSupport

/// What a page says, beside its list, about the rest of the feed.
struct PagingHints: Sendable {
  struct Next: Sendable {
    /// Where the page says so, such as `links.next`.
    let key: String
    /// Nil if it gives only a cursor, a number or a flag, which cannot be followed.
    let link: String?
  }

  private static let nextKeys: Set<String> = [
    "next", "nextpageurl", "nexturl", "nextlink", "nextpage", "nextcursor", "nextpagetoken", "nexttoken", "hasmore",
    "hasnext", "hasnextpage",
  ]
  private static let totalKeys: Set<String> = [
    "count", "total", "totalcount", "totalitems", "totalrecords", "totalresults",
  ]
  /// Objects that may hold those keys.
  private static let groups: Set<String> = ["links", "meta", "pagination", "paging", "info", "pageinfo"]

  private(set) var next: Next?
  /// How many records the whole feed has.
  private(set) var total: (key: String, count: Int)?

  /// Looks among the members of the objects around the list.
  init(in wrappers: [[JSONScanner.Member]], scanner: JSONScanner) throws {
    for member in wrappers.joined() {
      note(member, as: member.key, scanner: scanner)
      guard member.value.kind == .object, Self.groups.contains(member.key.looseKey) else { continue }
      for inner in try scanner.members(of: member.value) {
        note(inner, as: "\(member.key).\(inner.key)", scanner: scanner)
      }
    }
  }

  private mutating func note(_ member: JSONScanner.Member, as path: String, scanner: JSONScanner) {
    let key = member.key.looseKey
    guard Self.nextKeys.contains(key) || Self.totalKeys.contains(key), member.value.depth <= 2,
      !scanner.isEmpty(member.value), let value = scanner.decode(Breed.Detail.self, from: member.value)
    else { return }
    if Self.totalKeys.contains(key) {
      if let count = value.integer, count > total?.count ?? 0 { total = (path.excerpt(), count) }
      return
    }
    let isLastPage = value.flag == false || value.integer ?? 1 <= 0 || value.object?.isEmpty == true
    let link = Self.link(in: value)
    // A link wins over any other sign.
    if !isLastPage, next == nil || next?.link == nil && link != nil { next = Next(key: path.excerpt(), link: link) }
  }

  private static func link(in value: Breed.Detail) -> String? {
    guard let text = (value["href"] ?? value["url"] ?? value).text?.trimmed else { return nil }
    let isPath = text.hasSuffix(".json") || ["/", "./", "../"].contains(where: text.hasPrefix)
    return isPath || text.contains("://") || text.contains("?") ? text : nil
  }
}
