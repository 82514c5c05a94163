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
    return isStable ? self : precomposedStringWithCanonicalMapping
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
