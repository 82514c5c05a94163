extension Schema3 {
  /// A breed's detail as schema 2 stored it in JSON, cleaned as release 1.2 cleans it.
  ///
  /// This is a deliberate copy of the parts of `Breed.Detail` that the migration needs. Never edit it.
  enum Detail: Codable {
    case null
    case integer(Int)
    case text(String)
    case flag(Bool)
    case real(Double)
    case long(Decimal)
    case list([Detail])
    case object([String: Detail])

    init(from decoder: any Decoder) throws {
      let container = try decoder.singleValueContainer()
      if container.decodeNil() {
        self = .null
      } else if let integer = try? container.decode(Int.self) {
        self = .integer(integer)
      } else if let text = try? container.decode(String.self) {
        let blanks = CharacterSet.whitespacesAndNewlines.union(CharacterSet(charactersIn: "\u{FEFF}\u{200B}"))
        self = .text(Self.composed(text.trimmingCharacters(in: blanks)))
      } else if let flag = try? container.decode(Bool.self) {
        self = .flag(flag)
      } else if let real = try? container.decode(Double.self) {
        let long = abs(real) > 9e18 && abs(real) < 1e38 ? try? container.decode(Decimal.self) : nil
        self = long.map(Detail.long) ?? Int(exactly: real).map(Detail.integer) ?? .real(real)
      } else if (try? decoder.unkeyedContainer()) != nil {
        self = .list(try container.decode([Detail].self))
      } else {
        var members: [String: Detail] = [:]
        for (key, member) in try container.decode([String: Detail].self) {
          if case .null = member { continue }
          members[Self.composed(key)] = member
        }
        self = .object(members)
      }
    }

    func encode(to encoder: any Encoder) throws {
      var container = encoder.singleValueContainer()
      switch self {
      case .null: try container.encodeNil()
      case .integer(let integer): try container.encode(integer)
      case .text(let text): try container.encode(text)
      case .flag(let flag): try container.encode(flag)
      case .real(let real): try container.encode(real)
      case .long(let long): try container.encode(long)
      case .list(let list): try container.encode(list)
      case .object(let object): try container.encode(object)
      }
    }

    func sqlValue() throws -> SQLValue {
      switch self {
      case .integer(let integer): .integer(integer)
      case .text(let text): .text(text)
      case .real(let real): .real(real)
      default: .blob(try JSONEncoder().encode(self))
      }
    }

    /// NFC, with a joiner after each run of thirty accents.
    private static func composed(_ text: String) -> String {
      var scalars = String.UnicodeScalarView()
      var run = 0
      for scalar in text.unicodeScalars {
        run = scalar.properties.isGraphemeExtend && scalar != "\u{34F}" ? run + 1 : 0
        if run > 30 {
          scalars.append("\u{34F}")
          run = 1
        }
        scalars.append(scalar)
      }
      return String(scalars).precomposedStringWithCanonicalMapping
    }
  }
}
