import Foundation

extension Unicode.Scalar {
  package var isSpace: Bool {
    isASCII ? value == 0x20 || (0x09...0x0D).contains(value) : properties.isWhitespace
  }

  /// Whether a terminal would obey this rather than show it: a control, a line separator or a change of direction.
  package var isControl: Bool {
    switch value {
    case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069: true
    default: false
    }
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
    return isStable ? self : (utf8.count > 64 ? withMarksInOrder : self).precomposedStringWithCanonicalMapping
  }

  /// The same text with each run of combining marks sorted. Normalising, hashing and comparing all sort such a run by
  /// insertion, which takes quadratic time unless it is in order already.
  private var withMarksInOrder: String {
    var result = UnicodeScalarView()
    var marks: [(scalar: Unicode.Scalar, order: Unicode.CanonicalCombiningClass)] = []
    func add(_ scalar: Unicode.Scalar?) {
      if let scalar, case let order = scalar.properties.canonicalCombiningClass, order != .notReordered {
        return marks.append((scalar, order))
      }
      if !marks.isEmpty { result.append(contentsOf: marks.sorted { $0.order < $1.order }.map(\.scalar)) }
      marks = []
      if let scalar { result.append(scalar) }
    }
    for scalar in unicodeScalars {
      // These Tibetan vowels are no marks themselves, but each decomposes into two.
      let isPair = scalar == "\u{F73}" || scalar == "\u{F75}" || scalar == "\u{F81}"
      guard isPair else {
        add(scalar)
        continue
      }
      for part in String(scalar).decomposedStringWithCanonicalMapping.unicodeScalars { add(part) }
    }
    add(nil)
    return String(result)
  }

  /// The trimmed parts between commas, without the blank ones.
  package var items: [String] {
    unicodeScalars.split(separator: ",").map { String($0).trimmed }.filter { !$0.isEmpty }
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
    String(UnicodeScalarView(lowercased().unicodeScalars.filter { $0 != "_" && $0 != "-" && !$0.isSpace }))
  }

  /// The text without whitespace, or the invisible characters that pasting leaves, at either end.
  package var trimmed: String {
    let isKept: (Unicode.Scalar) -> Bool = { !$0.isSpace && $0.value != 0xFEFF && $0.value != 0x200B }
    guard let first = unicodeScalars.firstIndex(where: isKept), let last = unicodeScalars.lastIndex(where: isKept)
    else { return "" }
    let isWhole = first == startIndex && unicodeScalars.index(after: last) == endIndex
    return isWhole ? self : String(unicodeScalars[first...last])
  }

  /// The text on one line and safe for a terminal: line breaks and tabs become spaces, other controls U+FFFD.
  package var printable: String {
    guard unicodeScalars.contains(where: \.isControl) else { return self }
    return String(UnicodeScalarView(unicodeScalars.map { $0.isControl ? ($0.isSpace ? " " : "\u{FFFD}") : $0 }))
  }

  /// The printable start of the text, for quoting in a message.
  package func excerpt(limit: Int = 60) -> String {
    let start = String(unicodeScalars.prefix(limit))
    return start.printable + (start.utf8.count < utf8.count ? "…" : "")
  }
}

extension UnsafeRawBufferPointer {
  package var isASCII: Bool {
    var (bits, offset): (UInt64, Int) = (0, 0)
    while offset + 8 <= count {
      bits |= loadUnaligned(fromByteOffset: offset, as: UInt64.self)
      offset += 8
    }
    return bits & 0x8080_8080_8080_8080 == 0 && self[offset...].allSatisfy { $0 < 0x80 }
  }
}
