import Foundation

/// Any JSON value. A number keeps its digits, so a long id or an amount of money is sent on as it came.
package enum JSON: Sendable, Hashable, Codable {
  case null
  case flag(Bool)
  /// The number as text. Equal numbers have the same text.
  case number(String)
  case text(String)
  case list([JSON])
  case object([String: JSON])

  /// Encodes objects and lists through containers of its own, which is faster than encoding a dictionary. An encoder's
  /// key strategy would change the keys of such containers, so only ``data`` uses this type.
  private struct Plain: Encodable {
    let json: JSON

    func encode(to encoder: any Encoder) throws {
      switch json {
      case .object(let members):
        var object = encoder.container(keyedBy: AnyKey.self)
        for (key, member) in members {
          switch member {
          case .text(let text): try object.encode(text, forKey: AnyKey(key))
          case .flag(let flag): try object.encode(flag, forKey: AnyKey(key))
          default: try Plain(json: member).encode(to: object.superEncoder(forKey: AnyKey(key)))
          }
        }
      case .list(let items):
        var list = encoder.unkeyedContainer()
        for item in items { try list.encode(Plain(json: item)) }
      default: try json.encode(to: encoder)
      }
    }
  }

  private static let decoder: JSONDecoder = JSONDecoder()
  private static let encoder: JSONEncoder = {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    return encoder
  }()

  package init(from decoder: any Decoder) throws {
    self = try Reader.read(decoder)
  }

  package init(parsing data: Data) throws {
    self = try Self.decoder.decode(JSON.self, from: data)
  }

  package func encode(to encoder: any Encoder) throws {
    var value = encoder.singleValueContainer()
    switch self {
    case .null: try value.encodeNil()
    case .flag(let flag): try value.encode(flag)
    case .text(let text): try value.encode(text)
    case .list(let items): try value.encode(items)
    case .object(let members): try value.encode(members)
    case .number(let digits):
      if let integer = Int64(digits) {
        try value.encode(integer)
      } else if let double = Double(digits), double.description == digits {
        // This is many times faster than a `Decimal`.
        try value.encode(double)
      } else if let decimal = Decimal(string: digits) {
        try value.encode(decimal)
      } else {
        try value.encode(Double(digits) ?? 0)
      }
    }
  }

  /// The value as compact JSON, with sorted keys.
  package var data: Data {
    // Every case can be encoded, since a number that was parsed is finite.
    return (try? Self.encoder.encode(Plain(json: self))) ?? Data()
  }

  package var object: [String: JSON]? {
    if case .object(let members) = self { members } else { nil }
  }

  package var text: String? {
    if case .text(let text) = self { text } else { nil }
  }

  package var list: [JSON]? {
    if case .list(let items) = self { items } else { nil }
  }

  /// A text or a number as text, as for an id.
  package var scalarText: String? {
    switch self {
    case .text(let text), .number(let text): text
    default: nil
    }
  }
}
