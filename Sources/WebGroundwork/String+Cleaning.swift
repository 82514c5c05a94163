import Foundation

extension Unicode.Scalar {
  package var isSpace: Bool {
    isASCII ? value == 0x20 || (0x09...0x0D).contains(value) : properties.isWhitespace
  }

  /// Whether a terminal would obey this rather than show it: a control, a line separator or a change of direction.
  package var isControl: Bool {
    switch value {
    case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069: true
    default: isDirectionMark
    }
  }

  /// Whether normalising sorts this among its neighbours.
  package var isCombining: Bool { !isASCII && properties.canonicalCombiningClass != .notReordered }

  fileprivate var isDirectionMark: Bool { value == 0x61C || value == 0x200E || value == 0x200F }
}

extension UInt8 {
  fileprivate var countsInKey: Bool {
    self > UInt8(ascii: " ") && self != UInt8(ascii: "_") && self != UInt8(ascii: "-")
  }
}

extension String {
  package var isASCII: Bool {
    var copy = self
    return copy.withUTF8 { UnsafeRawBufferPointer($0).isASCII }
  }

  /// The text in NFC.
  package var composed: String {
    // Below U+0300, and among the dashes and quotes, nothing composes. That spares most prose the slow path.
    let isStable = isASCII || unicodeScalars.allSatisfy { $0.value < 0x300 || (0x2010...0x2027).contains($0.value) }
    return isStable ? self : (hasLongRunOfMarks ? decomposedInOrder : self).precomposedStringWithCanonicalMapping
  }

  private var hasLongRunOfMarks: Bool {
    var length = 0
    return unicodeScalars.contains { scalar in
      // Some Tibetan vowels are no marks themselves, but decompose into two.
      length = scalar.isCombining || (0xF73...0xF81).contains(scalar.value) ? length + 1 : 0
      return length > 16
    }
  }

  /// The text in NFD. Normalising, hashing and comparing all sort each run of combining marks, in quadratic time unless
  /// it is in order already. This sorts it first, in the usual time.
  private var decomposedInOrder: String {
    var result = UnicodeScalarView()
    var marks: [Unicode.Scalar] = []
    func endRun() {
      let byClass = Dictionary(grouping: marks, by: \.properties.canonicalCombiningClass)
      result.append(contentsOf: byClass.sorted { $0.key < $1.key }.flatMap(\.value))
      marks = []
    }
    for scalar in unicodeScalars {
      let parts =
        scalar.isASCII || scalar.isCombining ? String(scalar) : String(scalar).decomposedStringWithCanonicalMapping
      for part in parts.unicodeScalars {
        if !part.isCombining, !marks.isEmpty { endRun() }
        if part.isCombining { marks.append(part) } else { result.append(part) }
      }
    }
    endRun()
    return String(result)
  }

  /// The trimmed parts between commas, without the blank ones.
  package var items: [String] {
    utf8.split(separator: UInt8(ascii: ",")).map { String(Substring($0)).trimmed }.filter { !$0.isEmpty }
  }

  /// What stands before the first equals sign, and what stands after it.
  package var keyAndValue: (key: String, value: String) {
    let key = unicodeScalars.prefix { $0 != "=" }
    return (String(key), String(unicodeScalars.dropFirst(key.count + 1)))
  }

  /// A feed's key in lowercase words: "short legs" for `short_legs` and for `shortLegs`.
  package var keyAsWords: String {
    var words = ""
    var previous: Character = " "
    for character in self {
      if character.isUppercase, previous.isLowercase { words += " " }
      words += character == "_" || character == "-" ? " " : character.lowercased()
      previous = character
    }
    return words.trimmed
  }

  /// A feed's key without its letter case, spaces, `_` and `-`, none of which count.
  package var looseKey: String {
    String(decoding: lowercased().utf8.filter(\.countsInKey), as: UTF8.self)
  }

  /// Whether both have the same ``looseKey``. It stops at the first difference, as a breed has dozens of keys to try.
  package func isSpelling(of other: String) -> Bool {
    guard isASCII, other.isASCII else { return looseKey == other.looseKey }
    return utf8.lazy.filter(\.countsInKey).elementsEqual(other.utf8.lazy.filter(\.countsInKey)) {
      tolower(Int32($0)) == tolower(Int32($1))
    }
  }

  /// The text without whitespace, or the invisible characters that pasting leaves, at either end.
  package var trimmed: String {
    let isKept: (Unicode.Scalar) -> Bool = { !$0.isSpace && $0.value != 0xFEFF && $0.value != 0x200B }
    guard let first = unicodeScalars.firstIndex(where: isKept), let last = unicodeScalars.lastIndex(where: isKept)
    else { return "" }
    let isWhole = first == startIndex && unicodeScalars.index(after: last) == endIndex
    return isWhole ? self : String(unicodeScalars[first...last])
  }

  /// The text on one line and safe for a terminal: line breaks and tabs become spaces, direction marks go, and other
  /// controls become U+FFFD.
  package var printable: String {
    guard unicodeScalars.contains(where: \.isControl) else { return self }
    let scalars = unicodeScalars.lazy.filter { !$0.isDirectionMark }
    return String(UnicodeScalarView(scalars.map { $0.isControl ? ($0.isSpace ? " " : "\u{FFFD}") : $0 }))
  }

  /// The printable start of the text, for quoting in a message.
  package func excerpt(limit: Int = 60) -> String {
    let start = String(unicodeScalars.prefix(limit))
    return start.printable + (start.utf8.count < utf8.count ? "…" : "")
  }
}

extension UnsafeRawBufferPointer {
  package var isASCII: Bool {
    var bits: UInt64 = 0
    var offset = 0
    while offset + 8 <= count {
      bits |= loadUnaligned(fromByteOffset: offset, as: UInt64.self)
      offset += 8
    }
    return bits & 0x8080_8080_8080_8080 == 0 && self[offset...].allSatisfy { $0 < 0x80 }
  }
}
