/// The outer shape of a feed: `{"breeds": […]}` or a bare array.
struct FeedDocument<Record: Decodable>: Decodable {
  private enum Shape: Error {
    case other(keys: [String])
    case breedsIsNoList
    case scalar
  }

  let records: [Record]

  static func records(in bytes: Data) throws(BreedError) -> [Record] {
    let text = try FeedText(bytes)
    try FeedCensus.checkLimits(of: text.utf8)
    let cause: String
    do {
      return try JSONDecoder().decode(Self.self, from: text.utf8).records
    } catch Shape.other(let keys) {
      cause = "The feed has no \"breeds\" list; \(FeedProblem.describe(keys))."
    } catch Shape.breedsIsNoList {
      cause = "The feed's \"breeds\" is not a list."
    } catch Shape.scalar {
      cause = "The feed is a single JSON value, not a list of breeds."
    } catch {
      cause = text.syntaxError
    }
    throw BreedError(code: .malformedFeed, message: cause)
  }

  init(from decoder: any Decoder) throws {
    var list = try Self.list(in: decoder)
    var records: [Record] = []
    records.reserveCapacity(list.count ?? 0)
    while !list.isAtEnd { records.append(try list.decode(Record.self)) }
    self.records = records
  }

  private static func list(in decoder: any Decoder) throws -> any UnkeyedDecodingContainer {
    if let list = try? decoder.unkeyedContainer() { return list }
    let object: KeyedDecodingContainer<AnyKey>
    do { object = try decoder.container(keyedBy: AnyKey.self) } catch is DecodingError { throw Shape.scalar }
    let key = AnyKey(stringValue: "breeds")
    guard object.contains(key) else { throw Shape.other(keys: object.allKeys.map(\.stringValue)) }
    guard let list = try? object.nestedUnkeyedContainer(forKey: key) else { throw Shape.breedsIsNoList }
    return list
  }
}
