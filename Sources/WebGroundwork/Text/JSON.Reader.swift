import Foundation

extension JSON {
  /// Reads JSON values through Foundation's decoder.
  ///
  /// That decoder reveals a value's kind only by throwing on each wrong attempt, which costs more than reading the
  /// value. Records are alike, so this first tries the kind that a value under the same key had last time.
  struct Reader {
    private enum Kind: CaseIterable {
      case text, number, flag, object, list
    }

    /// The kinds that the previous reader found. They are kept between readers, since records are often read one at a
    /// time.
    private static let lastKinds: Locked<[Kind]> = Locked(Array(repeating: .text, count: 1024))

    /// Indexed by a digest of the key. If two keys collide, that costs only a wrong attempt.
    private var kinds: [Kind] = lastKinds.value

    static func read(_ decoder: any Decoder) throws -> JSON {
      var reader = Reader()
      defer { lastKinds.withLock { $0 = reader.kinds } }
      return try reader.read(decoder, at: 0)
    }

    private mutating func read(_ decoder: any Decoder, at digest: UInt64) throws -> JSON {
      let value = try decoder.singleValueContainer()
      if value.decodeNil() { return .null }
      let slot = Int(digest % UInt64(kinds.count))
      let last = kinds[slot]
      if let json = try read(last, from: decoder, value, at: digest) { return json }
      for kind in Kind.allCases where kind != last {
        guard let json = try read(kind, from: decoder, value, at: digest) else { continue }
        kinds[slot] = kind
        return json
      }
      throw DecodingError.dataCorruptedError(in: value, debugDescription: "The number or the text is unreadable.")
    }

    /// Returns nil if the value is of another kind.
    private mutating func read(
      _ kind: Kind, from decoder: any Decoder, _ value: any SingleValueDecodingContainer, at digest: UInt64
    ) throws -> JSON? {
      switch kind {
      case .text: return (try? value.decode(String.self)).map(JSON.text)
      case .number: return try? JSON(numberIn: value)
      case .flag: return (try? value.decode(Bool.self)).map(JSON.flag)
      case .object:
        guard let object = try? decoder.container(keyedBy: AnyKey.self) else { return nil }
        let keys = object.allKeys
        var members: [String: JSON] = Dictionary(minimumCapacity: keys.count)
        for key in keys {
          members[key.stringValue] = try read(object.superDecoder(forKey: key), at: Digest.of(key.stringValue))
        }
        return .object(members)
      case .list:
        guard var list = try? decoder.unkeyedContainer() else { return nil }
        var items: [JSON] = []
        while !list.isAtEnd { items.append(try read(list.superDecoder(), at: digest &+ 1)) }
        return .list(items)
      }
    }
  }

  /// Reads a number with every digit that a `Decimal` can hold. Foundation reads `1.000000000000000001` as the `Int` 1,
  /// so no other type can be tried first.
  package init(numberIn value: any SingleValueDecodingContainer) throws {
    let decimal: Decimal
    do {
      decimal = try value.decode(Decimal.self)
    } catch DecodingError.typeMismatch(let type, let context) {
      throw DecodingError.typeMismatch(type, context)
    } catch {
      // A `Double` has a wider range.
      self = .number(try value.decode(Double.self).description)
      return
    }
    // An integer is printed many times faster than a decimal.
    let integer = decimal.exponent == 0 ? try? value.decode(Int64.self) : nil
    self = .number(integer.map(String.init) ?? decimal.description)
  }
}
