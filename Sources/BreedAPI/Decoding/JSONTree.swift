import WebGroundwork

/// Parses a page into one tree with `JSONDecoder`. A value that cannot be read is marked, and does not fail the parse.
enum JSONTree {
  /// The deepest nesting. It allows for wrappers plus the deepest detail, and is too low to overflow a thread's stack.
  private static let depthLimit: Int = 64
  private static let context: CodingUserInfoKey? = CodingUserInfoKey(rawValue: "context")

  /// Returns nil if the bytes are not JSON. A list keeps its length, but its items past `itemLimit` are not read.
  /// - Throws: `CancellationError`.
  static func parse(_ json: Data, itemLimit: Int = .max, unless cancellation: Cancellation) throws -> Breed.Detail? {
    let decoder = JSONDecoder()
    if let context { decoder.userInfo[context] = Parse(itemLimit: itemLimit, cancellation: cancellation) }
    let tree = try? decoder.decode(Value.self, from: json)
    try cancellation.check()
    return tree?.detail
  }

  /// Returns the keys of the object at `path`, in document order. A dictionary has no order, so this records the keys
  /// through a key decoding strategy, which is called for each key in turn.
  static func keys(at path: [String], in json: Data) -> [String] {
    let keys = Locked<[String]>([])
    let decoder = JSONDecoder()
    if let context { decoder.userInfo[context] = path }
    decoder.keyDecodingStrategy = .custom { codingPath in
      let key = codingPath[codingPath.count - 1]
      if codingPath.count == path.count + 1 { keys.withLock { $0.append(key.stringValue) } }
      return key
    }
    _ = try? decoder.decode(Visit.self, from: json)
    return keys.value
  }

  /// The state of one parse, which runs on one thread.
  private final class Parse: @unchecked Sendable {
    let itemLimit: Int
    let cancellation: Cancellation
    private var lastValues: [String: Breed.Detail] = [:]

    init(itemLimit: Int, cancellation: Cancellation) {
      self.itemLimit = itemLimit
      self.cancellation = cancellation
    }

    /// `JSONDecoder` reveals a value's type only by throwing on each wrong attempt, which costs more than reading the
    /// value. Records are alike, so this first tries the type that the key had last time.
    func member(_ key: AnyKey, of object: KeyedDecodingContainer<AnyKey>) throws -> Breed.Detail {
      let last = lastValues[key.stringValue]
      if last?.integer != nil, let integer = try? object.decode(Int.self, forKey: key) { return Breed.Detail(integer) }
      if last?.text != nil, let text = try? object.decode(String.self, forKey: key) { return Breed.Detail(text) }
      let value = try object.decode(Value.self, forKey: key).detail
      lastValues[key.stringValue] = value
      return value
    }
  }

  private struct Value: Decodable {
    let detail: Breed.Detail

    init(from decoder: any Decoder) throws {
      detail =
        (try? Breed.Detail(scalarIn: decoder.singleValueContainer()) ?? Self.listOrObject(in: decoder)) ?? .unreadable
    }

    private static func listOrObject(in decoder: any Decoder) throws -> Breed.Detail {
      let path = decoder.codingPath
      guard let parse = context.flatMap({ decoder.userInfo[$0] as? Parse }), path.count < depthLimit else {
        return .unreadable
      }
      try parse.cancellation.check()
      let object = try? decoder.container(keyedBy: AnyKey.self)
      let keys = object?.allKeys ?? []
      let count = try object == nil ? decoder.unkeyedContainer().count ?? 0 : keys.count
      // A list this long could be the records, and the feed is rejected for its length, so skip its items.
      if count > FeedDecoder.breedLimit, path.allSatisfy({ $0.intValue == nil }) {
        return Breed.Detail(Array(repeating: .unreadable, count: FeedDecoder.breedLimit + 1))
      }
      guard let object else {
        var list = try decoder.unkeyedContainer()
        return Breed.Detail(
          try (0..<count).map { try $0 < parse.itemLimit ? list.decode(Value.self).detail : .unreadable })
      }
      var members: [String: Breed.Detail] = Dictionary(minimumCapacity: count)
      for key in keys { members[key.stringValue] = try parse.member(key, of: object) }
      return Breed.Detail(members)
    }
  }

  /// Decodes only the containers along a path, and none of their values.
  private struct Visit: Decodable {
    init(from decoder: any Decoder) throws {
      var object = try decoder.container(keyedBy: AnyKey.self)
      for key in context.flatMap({ decoder.userInfo[$0] as? [String] }) ?? [] {
        object = try object.nestedContainer(keyedBy: AnyKey.self, forKey: AnyKey(stringValue: key))
      }
    }
  }
}
