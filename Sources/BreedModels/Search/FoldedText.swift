import BreedSupport
import Foundation

/// Text reduced to its words, with no case, accents or punctuation. Each word follows one space, so that finding
/// `" wor"` finds a word's start.
struct FoldedText: Sendable, Equatable {
  private static let space: UInt8 = 0x20
  private static let plainLetters: [Unicode.Scalar: String] = [
    "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ß": "ss", "þ": "th",
  ]

  /// UTF-8, in a string because strings can be compared, and handed to C, without a copy.
  let text: String

  init(_ original: String) {
    var plain = original.isASCII ? original : Self.removingAccents(from: original)
    text = plain.withUTF8 { bytes in
      String(unsafeUninitializedCapacity: bytes.count + 1) { folded in
        var count = 0
        var isInWord = false
        for byte in bytes {
          let isLetter = (byte | 0x20) &- 0x61 < 26
          let isKept = isLetter || byte &- 0x30 < 10 || byte >= 0x80
          if isKept && !isInWord {
            folded[count] = Self.space
            count += 1
          }
          if isKept {
            folded[count] = isLetter ? byte | 0x20 : byte
            count += 1
          }
          isInWord = isKept
        }
        return count
      }
    }
  }

  var words: [String] { text.utf8.split(separator: Self.space).map { String(Substring($0)) } }

  /// The words run together.
  var compact: String { words.joined() }

  /// Whether some word starts with the word in `needle`, which is a space and then that word.
  func contains(_ needle: String) -> Bool {
    text.withCString { strstr($0, needle) != nil }
  }

  private static func removingAccents(from text: String) -> String {
    let folded = text.composed.folding(
      options: [.caseInsensitive, .diacriticInsensitive, .widthInsensitive], locale: nil)
    var result = ""
    var markCount = 0
    for scalar in folded.unicodeScalars where scalar.isASCII || scalar.properties.generalCategory != .format {
      // No script needs more, and a long run of marks would make comparing words take quadratic time.
      markCount = scalar.isCombining ? markCount + 1 : 0
      guard markCount <= 8 else { continue }
      if scalar.isASCII {
        result.unicodeScalars.append(scalar)
      } else if scalar.isSpace || scalar.isControl || Character(scalar).isPunctuation {
        result += " "
      } else {
        result += plainLetters[scalar] ?? String(scalar)
      }
    }
    return result
  }
}
