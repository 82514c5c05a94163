import BreedSupport

/// Copies the members of a record that no field took into one JSON object, as they were written. They are not decoded
/// until an app asks for them, so here they are only checked to be decodable.
struct DetailCollector {
  private let scanner: JSONScanner
  /// Where the values start that fields took.
  private let taken: [Int]
  private var json: [UInt8] = []
  private(set) var problems: [FeedRecord.Problem] = []

  init(scanner: JSONScanner, taken: [Int]) {
    self.scanner = scanner
    self.taken = taken
  }

  /// Returns nil if nothing is left. `keys` has new keys for some of the members, by position.
  mutating func collect(_ members: [JSONScanner.Member], renaming keys: [Int: String]) -> String? {
    guard !members.allSatisfy(isTaken) else { return nil }
    json.reserveCapacity(1024)
    return write(members, renaming: keys) ? String(decoding: json, as: UTF8.self) : nil
  }

  private func isTaken(_ member: JSONScanner.Member) -> Bool {
    member.value.kind == .null || taken.contains(member.value.range.lowerBound)
  }

  /// Writes an object of the members that are left, and returns whether there are any.
  private mutating func write(_ members: [JSONScanner.Member], renaming keys: [Int: String] = [:]) -> Bool {
    let start = json.count
    for (position, member) in members.enumerated() where !isTaken(member) {
      let before = json.count
      json.append(UInt8(ascii: before == start ? "{" : ","))
      if let key = keys[position] { json += "\"\(key)\"".utf8 } else { json += scanner[member.keyRange] }
      json.append(UInt8(ascii: ":"))
      if !write(valueOf: member) { json.removeSubrange(before...) }
    }
    guard json.count > start else { return false }
    json.append(UInt8(ascii: "}"))
    return true
  }

  /// Returns false if nothing of the value is kept.
  private mutating func write(valueOf member: JSONScanner.Member) -> Bool {
    let value = member.value
    guard value.depth <= RecordReader.depthLimit else {
      problems.append(
        .dropped("\"\(member.key.excerpt())\" is nested deeper than the limit of \(RecordReader.depthLimit)"))
      return false
    }
    if value.kind == .object, taken.contains(where: value.range.contains), let members = try? scanner.members(of: value)
    {
      return write(members)
    }
    guard isPlain(value) || scanner.decode(Breed.Detail.self, from: value) != nil else {
      problems.append(.dropped("\"\(member.key.excerpt())\" is not a readable value"))
      return false
    }
    json += scanner[value.range]
    return true
  }

  /// Whether the value is sure to decode. `JSONDecoder` has checked the structure, but it looks into a text or a number
  /// only when asked for it.
  private func isPlain(_ span: JSONScanner.Span) -> Bool {
    let bytes = scanner[span.range]
    switch span.kind {
    case .null, .flag: return true
    case .text: return bytes.allSatisfy { $0 >= 0x20 && $0 != UInt8(ascii: "\\") }
    case .number:
      return bytes.count < 16 && bytes.allSatisfy { $0 &- 0x30 < 10 } && (bytes[0] != 0x30 || bytes.count == 1)
    case .object, .list: return false
    }
  }
}
