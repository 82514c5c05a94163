import BreedSupport

/// What a page says, beside its list, about a page that follows it.
struct NextPage: Sendable {
  private static let keys: Set<String> = [
    "next", "nextpageurl", "nexturl", "nextlink", "nextpage", "nextcursor", "nextpagetoken", "nexttoken", "hasmore",
    "hasnext", "hasnextpage",
  ]
  /// Objects that may hold those keys.
  private static let groups: Set<String> = ["links", "meta", "pagination", "paging", "info", "pageinfo"]

  /// Where it says so, such as `links.next`.
  let key: String
  /// Nil if it gives only a cursor, a number or a flag, which cannot be followed.
  let link: String?

  /// Looks among the members of the objects around the list. A link wins over any other sign.
  init?(in wrappers: [[JSONScanner.Member]], scanner: JSONScanner) throws {
    var signs: [NextPage] = []
    for member in wrappers.joined() {
      signs += [NextPage(member, scanner: scanner)].compactMap { $0 }
      guard member.value.kind == .object, Self.groups.contains(member.key.looseKey) else { continue }
      signs += try scanner.members(of: member.value).compactMap { NextPage($0, in: member.key, scanner: scanner) }
    }
    guard let sign = signs.first(where: { $0.link != nil }) ?? signs.first else { return nil }
    self = sign
  }

  private init?(_ member: JSONScanner.Member, in group: String? = nil, scanner: JSONScanner) {
    guard Self.keys.contains(member.key.looseKey), member.value.depth <= 2, !scanner.isEmpty(member.value),
      let value = scanner.decode(Breed.Detail.self, from: member.value), value.flag != false, value.integer ?? 1 > 0,
      value.object?.isEmpty != true
    else { return nil }
    key = [group, member.key].compactMap { $0 }.joined(separator: ".").excerpt()
    let text = (value["href"] ?? value["url"] ?? value).text?.trimmed ?? ""
    let isLink =
      text.contains("://") || text.contains("?") || text.hasSuffix(".json")
      || ["/", "./", "../"].contains(where: text.hasPrefix)
    link = isLink ? text : nil
  }
}
