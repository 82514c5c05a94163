import Foundation
import WebGroundwork

/// Text reduced to its words, with no case, accents or punctuation.
struct FoldedText: Sendable, Hashable, Comparable {
  /// Letters that removing accents does not change, but that people still type as plain letters.
  private static let plainLetters: [Unicode.Scalar: String] = [
    "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ß": "ss", "þ": "th",
  ]

  private static let space: UInt8 = UInt8(ascii: " ")

  /// The words in UTF-8, each preceded by one space. A catalogue has about 100,000 words, so a string for each would be
  /// too slow.
  private var bytes: [UInt8] = []

  init(_ text: String) {
    bytes.reserveCapacity(text.utf8.count + 1)
    append(text)
  }

  /// Appends the words of `text`. Folding is slow and few words need it, so it is done word by word.
  mutating func append(_ text: String) {
    let original = Array(text.utf8)
    guard original.contains(where: { $0 >= 0x80 }) else { return append(plain: original[...]) }
    for word in original.split(separator: Self.space) {
      let isASCII = word.allSatisfy { $0 < 0x80 }
      append(plain: isASCII ? word : ArraySlice(Self.removingAccents(from: String(decoding: word, as: UTF8.self)).utf8))
    }
  }

  var words: [FoldedText] { bytes.split(separator: Self.space).map { FoldedText(word: $0) } }

  /// The words joined without spaces.
  var compact: FoldedText { FoldedText(word: bytes.filter { $0 != Self.space }[...]) }

  var isEmpty: Bool { bytes.isEmpty }

  var text: String { String(decoding: bytes.dropFirst(), as: UTF8.self) }

  static func < (lhs: FoldedText, rhs: FoldedText) -> Bool { lhs.bytes.lexicographicallyPrecedes(rhs.bytes) }

  func hasPrefix(_ start: FoldedText) -> Bool { bytes.starts(with: start.bytes) }

  /// Whether some word starts with `start`.
  func hasWord(startingWith start: FoldedText) -> Bool { contains(start.bytes[...]) }

  /// Whether `part` occurs anywhere, even inside a word.
  func contains(_ part: FoldedText) -> Bool { contains(part.bytes.dropFirst()) }

  private init(word: ArraySlice<UInt8>) {
    bytes = word.isEmpty ? [] : [Self.space] + word
  }

  /// Compares the last byte first, since that rules out most positions.
  private func contains(_ part: ArraySlice<UInt8>) -> Bool {
    guard let last = part.last, part.count <= bytes.count else { return false }
    return (part.count - 1..<bytes.count).contains { end in
      bytes[end] == last && bytes[end + 1 - part.count] == part.first && bytes[(end + 1 - part.count)...end] == part
    }
  }

  /// Adds the words of a text without accents. ASCII's spaces and signs separate them.
  private mutating func append(plain text: ArraySlice<UInt8>) {
    var isInWord = false
    for byte in text {
      let lowercase = (UInt8(ascii: "A")...UInt8(ascii: "Z")).contains(byte) ? byte + 0x20 : byte
      switch Unicode.Scalar(lowercase) {
      case "a"..."z", "0"..."9", "\u{80}"...:
        if !isInWord { bytes.append(Self.space) }
        bytes.append(lowercase)
        isInWord = true
      default:
        isInWord = false
      }
    }
  }

  private static func removingAccents(from text: String) -> String {
    let options: String.CompareOptions = [.caseInsensitive, .diacriticInsensitive, .widthInsensitive]
    let scalars = text.composed.folding(options: options, locale: nil).unicodeScalars
    return scalars.filter { $0.properties.generalCategory != .format }.map { scalar in
      let isSeparator = scalar.isSpace || scalar.isControl || Character(scalar).isPunctuation
      return isSeparator ? " " : plainLetters[scalar] ?? String(scalar)
    }.joined()
  }
}
