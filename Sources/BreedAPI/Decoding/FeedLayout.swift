import BreedSupport

/// Where the records of one page are, and what stands beside them.
struct FeedLayout {
  typealias Span = JSONScanner.Span

  /// More than 64 MiB of the densest real feed holds. `JSONDecoder` needs 24 bytes for each.
  private static let valueLimit: Int = 5_000_000
  private static let listKeys: Set<String> = ["cats", "data", "results", "items", "records"]

  /// Each record's place. A record in an object of objects has its key as a name to fall back on.
  private(set) var records: [(span: Span, key: String?)] = []
  /// Whether the records are bare names.
  private(set) var holdsNames: Bool = false
  private(set) var hints: PagingHints?
  private(set) var warnings: [String] = []
  private let scanner: JSONScanner

  /// - Throws: A `BreedError`, or `JSONScanner.Invalid`.
  init(_ scanner: JSONScanner, path: String?) throws {
    self.scanner = scanner
    let values = try scanner.topValues()
    guard values.reduce(0, { $0 + $1.valueCount }) <= Self.valueLimit else {
      throw BreedError(.tooLarge, "The feed has more than the limit of 5,000,000 JSON values.")
    }
    guard let root = values.first, values.allSatisfy({ $0.depth <= 512 }) else { throw JSONScanner.Invalid() }
    guard values.count == 1 else {
      try readLines(values, path: path)
      return
    }
    let list = try path.map { try find($0, in: root) } ?? guessList(in: root)
    try requireValid(root, without: list.span)
    try readRecords(list)
    hints = try PagingHints(in: list.wrappers, scanner: scanner)
    try checkForErrorReply(list, isMapped: path != nil)
  }

  /// A value that holds the records, and the members of each object on the way to it.
  private struct List {
    let span: Span
    var path: [String] = []
    var wrappers: [[JSONScanner.Member]] = []
    var allowsNames: Bool = false

    var name: String { path.isEmpty ? "." : path.joined(separator: ".").excerpt() }

    /// One key further down, from this object with these members.
    func entering(_ member: JSONScanner.Member, among members: [JSONScanner.Member], allowsNames: Bool) -> List {
      List(span: member.value, path: path + [member.key], wrappers: wrappers + [members], allowsNames: allowsNames)
    }
  }

  private mutating func readLines(_ lines: [Span], path: String?) throws {
    guard lines[0].kind == .object, let last = lines.last else { throw JSONScanner.Invalid() }
    guard path == nil || path == "." else {
      throw Self.refusal("The feed is JSON Lines, with one record to a line. Leave out --records.")
    }
    records = lines.map { ($0, nil) }
    let members = last.kind == .object ? (try? scanner.members(of: last)) ?? [] : []
    if !members.contains(where: { $0.key.looseKey.hasSuffix("name") }), let sign = errorSign(among: members) {
      throw Self.refusal("The feed's last line is an error, not a breed: \(sign).")
    }
  }

  private func find(_ path: String, in root: Span) throws -> List {
    var list = List(span: root, allowsNames: true)
    for key in path.split(separator: ".").map(String.init) {
      let members = list.span.kind == .object ? try scanner.members(of: list.span) : []
      guard let member = members.member(key) else {
        try requireValid(root)
        let place = list.path.isEmpty ? "the feed" : "\"\(list.name)\""
        let found = list.span.kind == .object ? members.keysInWords : "it is not an object"
        throw Self.refusal(
          "The records' path \"\(path.excerpt())\" is not there: \(place) has no \"\(key.excerpt())\"; \(found).")
      }
      list = list.entering(member, among: members, allowsNames: true)
    }
    return list
  }

  private func guessList(in root: Span) throws -> List {
    let top = List(span: root)
    if root.kind == .list { return top }
    guard root.kind == .object else {
      try requireValid(root)
      throw Self.refusal("The feed is a single JSON value, not a list of breeds.")
    }
    let members = try scanner.members(of: root)
    if let breeds = members.first(where: { $0.key == "breeds" }), breeds.value.kind == .list {
      return top.entering(breeds, among: members, allowsNames: true)
    }
    let lists = try lists(in: top, among: members, depth: 2)
    let candidates = lists.filter { $0.allowsNames || Self.listKeys.contains($0.path[$0.path.count - 1].looseKey) }
    if candidates.count == 1 { return candidates[0] }
    try requireValid(root)
    if candidates.count > 1 {
      let names = candidates.prefix(10).map { "\"\($0.name)\"" }.joined(separator: ", ")
      throw Self.refusal(
        "The feed has several lists that could be its breeds: \(names). \(Self.advice(candidates[0].name))")
    }
    if let sign = errorSign(among: members) {
      throw Self.refusal(
        "The reply is an error, not a feed: \(sign). It has no list of breeds; \(members.keysInWords).")
    }
    let cause =
      members.contains { $0.key == "breeds" }
      ? "The feed's \"breeds\" is not a list" : "The feed has no \"breeds\" list"
    let likeliest = try self.lists(in: top, among: members, depth: 4).max { $0.span.range.count < $1.span.range.count }
    let keyed = members.first { $0.key.looseKey.hasSuffix("breeds") && $0.value.kind == .object }?.key.excerpt()
    throw Self.refusal("\(cause); \(members.keysInWords). \(Self.advice(keyed ?? likeliest?.name))")
  }

  /// Every list that is at most `depth` keys down.
  private func lists(in object: List, among members: [JSONScanner.Member], depth: Int) throws -> [List] {
    try members.flatMap { member -> [List] in
      guard member.value.kind == .list || member.value.kind == .object && depth > 1 else { return [] }
      let inner = object.entering(member, among: members, allowsNames: member.key.looseKey.hasSuffix("breeds"))
      if member.value.kind == .list { return [inner] }
      return try lists(in: inner, among: scanner.members(of: member.value), depth: depth - 1)
    }
  }

  private mutating func readRecords(_ list: List) throws {
    let limit = FeedDecoder.breedLimit + 1
    if list.span.kind == .list {
      records = try scanner.items(of: list.span, limit: limit).map { ($0, nil) }
      holdsNames = list.allowsNames && !records.contains { $0.span.kind == .object }
    } else if list.span.kind == .object {
      let members = try scanner.members(of: list.span, limit: limit)
      guard members.allSatisfy({ $0.value.kind == .object || $0.value.kind == .null }),
        !list.path.isEmpty || !members.isEmpty, errorSign(among: members) == nil
      else {
        throw Self.refusal("\"\(list.name)\" is neither a list nor an object of records; \(members.keysInWords).")
      }
      records = members.map { ($0.value, $0.key) }
    } else {
      throw Self.refusal("\"\(list.name)\" is neither a list nor an object of records.")
    }
    guard records.count < limit else { throw FeedDecoder.tooManyBreeds }
  }

  /// An error reply must never replace a catalogue. A list that was mapped, or that is under `breeds`, is believed if
  /// it has records.
  private mutating func checkForErrorReply(_ list: List, isMapped: Bool) throws {
    let isGuessed = !isMapped && list.path != ["breeds"]
    let beside = list.wrappers.flatMap { $0 }
    guard let sign = errorSign(among: beside) ?? (isGuessed && records.isEmpty ? excuse(among: beside) : nil) else {
      return
    }
    if isGuessed || records.isEmpty {
      let advice = records.isEmpty ? "" : " To read it all the same: --records \(list.name)"
      throw Self.refusal("The reply is an error, not a feed: \(sign), beside \"\(list.name)\".\(advice)")
    }
    warnings.append("The feed may be incomplete: \(sign).")
  }

  private func errorSign(among members: [JSONScanner.Member]) -> String? {
    members.lazy.compactMap { member -> String? in
      let key = member.key.looseKey
      guard ["error", "errors", "success", "ok", "status"].contains(key), !scanner.isEmpty(member.value) else {
        return nil
      }
      let said = quote(member.value)
      let isError =
        switch key {
        case "success", "ok": said == "false"
        case "status":
          ["error", "fail", "failed", "failure"].contains(said.lowercased()) || (400..<600).contains(Int(said) ?? 0)
        default: said != "false" && said != "0"
        }
      return isError ? "its \"\(member.key)\" says \"\(said.excerpt(limit: 120))\"" : nil
    }.first
  }

  /// A message beside an empty list, where nothing says that all went well.
  private func excuse(among members: [JSONScanner.Member]) -> String? {
    let isPraise: (String) -> Bool = { $0 == "true" || $0 == "200" || $0 == "ok" || $0.contains("success") }
    let verdicts = members.filter { ["success", "ok", "status", "code", "message"].contains($0.key.looseKey) }
    guard let message = members.member("message") ?? members.member("detail"), !scanner.isEmpty(message.value),
      !verdicts.contains(where: { isPraise(quote($0.value).lowercased()) })
    else { return nil }
    return "its \"\(message.key)\" says \"\(quote(message.value).excerpt(limit: 120))\""
  }

  private func quote(_ span: Span) -> String {
    (span.depth <= RecordReader.depthLimit ? scanner.decode(Breed.Detail.self, from: span)?.description : nil) ?? "…"
  }

  /// Has `JSONDecoder` check the document, bar the inside of the list, which it will see slice by slice.
  private func requireValid(_ root: Span, without list: Span? = nil) throws {
    var json = Data(scanner[root.range.lowerBound..<(list?.range.lowerBound ?? root.range.upperBound)])
    if let list { json += Data("[]".utf8) + scanner[list.range.upperBound..<root.range.upperBound] }
    guard (try? JSONDecoder().decode(AnyJSON.self, from: json)) != nil else { throw JSONScanner.Invalid() }
  }

  private static func advice(_ path: String?) -> String {
    "Say where its records are with --records \(path ?? "PATH"), or in code with a BreedFeed.Format."
  }

  private static func refusal(_ message: String) -> BreedError { BreedError(.malformedFeed, message) }
}

/// Decodes from any valid JSON, and reads none of it.
struct AnyJSON: Decodable {
  init(from decoder: any Decoder) {}
}

extension [JSONScanner.Member] {
  /// The member with exactly this key, or else the first whose key is another spelling of it.
  func member(_ key: String) -> JSONScanner.Member? {
    first { $0.key == key } ?? first { $0.key.looseKey == key.looseKey }
  }

  var keysInWords: String {
    guard !isEmpty else { return "it is an empty object" }
    let shown = map(\.key).sorted().prefix(10).map { "\"\($0.excerpt(limit: 30))\"" }
    return "its keys are " + shown.joined(separator: ", ") + (count > 10 ? " and \(count - 10) more" : "")
  }
}
