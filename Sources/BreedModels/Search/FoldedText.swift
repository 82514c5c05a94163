import Foundation
import WebGroundwork

/// Text reduced to its words, with no case, accents or punctuation.
struct FoldedText: Sendable, Equatable {
  /// Letters that have no accent to remove, and that people type as the plain ones all the same.
  private static let plainLetters: [Unicode.Scalar: String] = [
    "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ß": "ss", "þ": "th",
  ]

  let words: [String]

  /// Folding is slow, and few words of a description need it. So it is done word by word.
  init(_ text: String) {
    words = Self.split(text).flatMap { $0.isASCII ? [$0] : Self.split(Self.removingAccents(from: $0)) }
  }

  var phrase: String { words.joined(separator: " ") }

  /// The words run together.
  var compact: String { words.joined() }

  /// Whether some word starts with `start`.
  func hasWord(startingWith start: String) -> Bool {
    words.contains { $0.hasPrefix(start) }
  }

  /// Splits at ASCII's spaces and signs, and puts its letters in lowercase.
  private static func split(_ text: String) -> [String] {
    var words: [String] = []
    var word: [UInt8] = []
    for byte in Array(text.utf8) + [UInt8(ascii: " ")] {
      switch Unicode.Scalar(byte) {
      case "a"..."z", "0"..."9", "\u{80}"...: word.append(byte)
      case "A"..."Z": word.append(byte + UInt8(ascii: "a") - UInt8(ascii: "A"))
      default:
        if !word.isEmpty { words.append(String(decoding: word, as: UTF8.self)) }
        word.removeAll(keepingCapacity: true)
      }
    }
    return words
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
