import Foundation
import WebGroundwork

extension Breed {
  /// A value that a feed sent under a key of its own: text, a number, a flag, a list or an object.
  ///
  /// ```swift
  /// let history = breed.details["history"]?.text
  /// let height = breed.details["height"]?["metric"]?.text
  /// ```
  public struct Detail: Sendable, Hashable {
    private enum Value: Hashable {
      case text(String)
      case integer(Int)
      case real(Double)
      /// A whole number with more digits than `Int` or `Double` holds.
      case long(Decimal)
      case flag(Bool)
      case list([Detail])
      case object([String: Detail])
      case null
      /// A placeholder for a value that the parser rejected, such as `1e999`. It exists only while a feed is being
      /// decoded.
      case unreadable
    }

    package static let null: Detail = Detail(value: .null)
    package static let unreadable: Detail = Detail(value: .unreadable)

    private let value: Value

    private init(value: Value) {
      self.value = value
    }

    /// Creates a text.
    public init(_ text: String) { value = .text(text) }
    /// Creates a whole number.
    public init(_ integer: Int) { value = .integer(integer) }
    /// Creates a number.
    public init(_ number: Double) { value = Int(exactly: number).map(Value.integer) ?? .real(number) }
    /// Creates a flag.
    public init(_ flag: Bool) { value = .flag(flag) }
    /// Creates a list.
    public init(_ list: [Detail]) { value = .list(list) }
    /// Creates an object.
    public init(_ object: [String: Detail]) { value = .object(object) }

    /// The text, if this is one.
    public var text: String? { if case .text(let text) = value { text } else { nil } }

    /// The number, if this is a whole one.
    public var integer: Int? { if case .integer(let integer) = value { integer } else { nil } }

    /// The number, if this is one, whole or not.
    public var number: Double? {
      switch value {
      case .integer(let integer): Double(integer)
      case .real(let real): real
      case .long(let long): Double(long.description)
      default: nil
      }
    }

    /// The value, if this is `true` or `false`. ``Breed/has(_:)`` also reads 1 and 0.
    public var flag: Bool? { if case .flag(let flag) = value { flag } else { nil } }

    /// The items, if this is a list. A null keeps its place, as an item of no type.
    public var list: [Detail]? { if case .list(let list) = value { list } else { nil } }

    /// The members, if this is an object.
    public var object: [String: Detail]? { if case .object(let object) = value { object } else { nil } }

    /// The member under `key`, if this is an object that has one.
    public subscript(key: String) -> Detail? { object?[key] }

    package var isNull: Bool { if case .null = value { true } else { false } }

    /// Whether it and every nested value could be read.
    package var isReadable: Bool {
      switch value {
      case .list(let list): list.allSatisfy(\.isReadable)
      case .object(let object): object.values.allSatisfy(\.isReadable)
      case .unreadable: false
      default: true
      }
    }

    /// Its depth of nesting.
    package var depth: Int {
      switch value {
      case .list(let list): list.reduce(1) { max($0, $1.depth + 1) }
      case .object(let object): object.values.reduce(1) { max($0, $1.depth + 1) }
      default: 0
      }
    }

    /// The value with its strings trimmed and in NFC, and without null members.
    package var normalized: Detail {
      switch value {
      case .text(let text):
        return Detail(text.trimmed.composed)
      case .list(let list):
        return Detail(list.map(\.normalized))
      case .object(let object):
        var members = object.mapValues(\.normalized)
        for (key, member) in object where member.isNull || !key.isASCII {
          let tidy = members.removeValue(forKey: key)
          if !member.isNull { members[key.composed] = tidy }
        }
        return Detail(members)
      default:
        return self
      }
    }
  }
}

extension Breed.Detail: CustomStringConvertible {
  /// The value on one line, for a person: `calm, loyal` for a list, and `metric: 20-25` for an object.
  public var description: String {
    switch value {
    case .text(let text): text
    case .integer(let integer): String(integer)
    case .real(let real): String(real)
    case .long(let long): long.description
    case .flag(let flag): String(flag)
    case .list(let list): list.map(\.description).joined(separator: ", ")
    case .object(let object): object.sorted { $0.key < $1.key }.map { "\($0.key): \($0.value)" }.joined(separator: ", ")
    case .null: "null"
    case .unreadable: "…"
    }
  }
}

extension Breed.Detail: Codable {
  /// Reads any JSON value. A null keeps its place in a list, and is left out of an object.
  public init(from decoder: any Decoder) throws {
    let container = try decoder.singleValueContainer()
    if let scalar = Self(scalarIn: container) {
      self = scalar
    } else if (try? decoder.unkeyedContainer()) != nil {
      self.init(try container.decode([Self].self))
    } else {
      self.init(try container.decode([String: Self].self).filter { !$0.value.isNull })
    }
  }

  /// Returns nil for a list, an object, and a value that cannot be read.
  package init?(scalarIn container: any SingleValueDecodingContainer) {
    if container.decodeNil() {
      self = .null
    } else if let integer = try? container.decode(Int.self) {
      self.init(integer)
    } else if let text = try? container.decode(String.self) {
      self.init(text)
    } else if let flag = try? container.decode(Bool.self) {
      self.init(flag)
    } else if let real = try? container.decode(Double.self) {
      let long = abs(real) > 9e18 && abs(real) < 1e38 ? try? container.decode(Decimal.self) : nil
      self = long.map { Self(value: .long($0)) } ?? Self(real)
    } else {
      return nil
    }
  }

  /// Writes the value with the type that it has.
  public func encode(to encoder: any Encoder) throws {
    var container = encoder.singleValueContainer()
    switch value {
    case .text(let text): try container.encode(text)
    case .integer(let integer): try container.encode(integer)
    case .real(let real): try container.encode(real)
    case .long(let long): try container.encode(long)
    case .flag(let flag): try container.encode(flag)
    case .list(let list): try container.encode(list)
    case .object(let object): try container.encode(object)
    case .null, .unreadable: try container.encodeNil()
    }
  }
}
