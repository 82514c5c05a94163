import Foundation

/// The position of a JSON syntax error. On Linux `JSONDecoder` does not report it, so this uses `JSONSerialization`.
package struct JSONFault: CustomStringConvertible {
  /// The cause of a decoding error that can say what the value should have been.
  package struct ExpectedForm: Error {
    /// What follows "is unreadable as".
    package let words: String

    package init(_ words: String) {
      self.words = words
    }
  }

  /// Such as "is not valid JSON at line 3, column 7".
  package let description: String

  /// Looks at `range` of the text, or at all of it. Returns nil if that is valid JSON.
  package init?(in json: Data, range: Range<Int>? = nil) {
    let part = json[range ?? json.indices]
    do {
      _ = try JSONSerialization.jsonObject(with: Data(part), options: .fragmentsAllowed)
      return nil
    } catch {
      let info = (error as NSError).userInfo
      let detail = (info[NSDebugDescriptionErrorKey] as? String ?? "").lowercased()
      let stated = detail.components(separatedBy: "character ").last.flatMap { Int($0.prefix(while: \.isNumber)) }
      let offset = info["NSJSONSerializationErrorIndex"] as? Int ?? stated ?? part.count
      let place = Self.place(after: json.prefix(part.startIndex - json.startIndex + offset))
      if detail.contains("nested") {
        description = "is nested too deeply"
      } else {
        description = detail.contains("end of file") ? "is cut off at \(place)" : "is not valid JSON at \(place)"
      }
    }
  }

  /// Says which value could not be encoded, and why.
  package static func explain(encodingError error: any Error) -> String {
    guard case .invalidValue(_, let context)? = error as? EncodingError else { return "\(error)".excerpt(limit: 200) }
    return "\(path(context.codingPath)) is invalid (\(context.debugDescription.excerpt(limit: 200)))"
  }

  /// Says what is wrong with JSON that did not decode, and where.
  package static func explain(_ error: any Error, in json: Data) -> String {
    switch error as? DecodingError {
    case .keyNotFound(let key, let context)?: return "\(path(context.codingPath + [key])) is missing"
    case .typeMismatch(_, let context)?, .valueNotFound(_, let context)?:
      return "\(path(context.codingPath)) has the wrong type"
    case .dataCorrupted(let context)? where !context.codingPath.isEmpty || context.underlyingError is ExpectedForm:
      let form = (context.underlyingError as? ExpectedForm).map { " as \($0.words)" } ?? ""
      return "\(path(context.codingPath)) is unreadable\(form)"
    default: return JSONFault(in: json).map { "it \($0)" } ?? "a number or a text in it is unreadable"
    }
  }

  private static func path(_ keys: [any CodingKey]) -> String {
    let path = keys.map { key in key.intValue.map { "[\($0)]" } ?? ".\(key.stringValue)" }.joined()
    return path.isEmpty ? "the top level" : String(path.drop { $0 == "." })
  }

  private static func place(after text: Data) -> String {
    let isLineEnd: (UInt8) -> Bool = { $0 == UInt8(ascii: "\n") || $0 == UInt8(ascii: "\r") }
    let pairCount = zip(text, text.dropFirst()).count { $0 == UInt8(ascii: "\r") && $1 == UInt8(ascii: "\n") }
    let lastLine = text.lastIndex(where: isLineEnd).map { text[($0 + 1)...] } ?? text
    let column = String(decoding: lastLine, as: UTF8.self).unicodeScalars.count + 1
    return "line \(text.count(where: isLineEnd) - pairCount + 1), column \(column)"
  }
}
