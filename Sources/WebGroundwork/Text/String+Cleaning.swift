import Foundation

extension Unicode.Scalar {
  package var isSpace: Bool {
    isASCII ? value == 0x20 || (0x09...0x0D).contains(value) : properties.isWhitespace
  }

  /// Whether a terminal would interpret this rather than show it: a control, a line separator or a bidirectional
  /// control.
  package var isControl: Bool {
    switch value {
    case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069: true
    default: isDirectionMark
    }
  }

  fileprivate var isMark: Bool { !isASCII && properties.isGraphemeExtend }

  fileprivate var isDirectionMark: Bool { value == 0x61C || value == 0x200E || value == 0x200F }
}

extension UInt8 {
  fileprivate var countsInKey: Bool {
    self > UInt8(ascii: " ") && self != UInt8(ascii: "_") && self != UInt8(ascii: "-")
  }
}

extension String {
  private static let blanks: CharacterSet = CharacterSet.whitespacesAndNewlines.union(
    CharacterSet(charactersIn: "\u{FEFF}\u{200B}"))

  package var isASCII: Bool { utf8.count == utf16.count }

  /// The text in NFC. Normalising, hashing and comparing all take quadratic time over a run of accents, and Foundation
  /// drops those past the sixty-fourth. So an invisible joiner ends each run after thirty, as Unicode's annex 15 advises.
  /// No writing comes near that.
  package var composed: String {
    // Below U+0300, and among the dashes and quotes, nothing composes. That is nearly all prose.
    if isASCII || unicodeScalars.allSatisfy({ $0 < "\u{300}" || ("‐"..."‧").contains($0) }) { return self }
    let joiner: Unicode.Scalar = "\u{34F}"
    var bounded = UnicodeScalarView()
    var run = 0
    for scalar in unicodeScalars {
      run = scalar.isMark && scalar != joiner ? run + 1 : 0
      if run > 30 {
        bounded.append(joiner)
        run = 1
      }
      bounded.append(scalar)
    }
    return String(bounded).precomposedStringWithCanonicalMapping
  }

  /// The trimmed parts between commas, without the blank ones.
  package var items: [String] {
    utf8.split(separator: UInt8(ascii: ",")).map { String(Substring($0)).trimmed }.filter { !$0.isEmpty }
  }

  /// The text before the first equals sign, and the text after it.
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

  /// Whether both have the same ``looseKey``. It checks the ends first, which rules out most of a breed's dozens of
  /// keys cheaply.
  @usableFromInline package func isSpelling(of other: String) -> Bool {
    func differ(_ one: UInt8?, _ other: UInt8?) -> Bool {
      let letters = UInt8(ascii: "a")...UInt8(ascii: "z")
      let (one, other) = ((one ?? 0) | 0x20, (other ?? 0) | 0x20)
      return one != other && letters.contains(one) && letters.contains(other)
    }
    if differ(utf8.first, other.utf8.first) || differ(utf8.last, other.utf8.last) { return false }
    return looseKey == other.looseKey
  }

  /// The text without whitespace, or the invisible characters that pasting leaves, at either end.
  package var trimmed: String {
    // Trimming makes a copy, so it is skipped if both ends are visible ASCII characters.
    let visible = UInt8(ascii: "!")...UInt8(ascii: "~")
    return visible.contains(utf8.first ?? 0) && visible.contains(utf8.last ?? 0)
      ? self : trimmingCharacters(in: Self.blanks)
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
