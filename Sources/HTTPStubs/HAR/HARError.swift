/// Names the place at which an archive is broken.
enum HARError {
  static func explain(_ error: DecodingError, in json: Data) -> String {
    switch error {
    case .keyNotFound(let key, let context):
      "\(path(context.codingPath + [key])) is missing."
    case .typeMismatch(_, let context), .valueNotFound(_, let context):
      "\(path(context.codingPath)) has the wrong type."
    default:
      syntaxError(in: json) ?? "a number or a string is unreadable, such as a status that is not a whole number."
    }
  }

  private static func path(_ keys: [any CodingKey]) -> String {
    let path = keys.map { key in key.intValue.map { "[\($0)]" } ?? ".\(key.stringValue)" }.joined()
    return path.isEmpty ? "the top level" : String(path.dropFirst())
  }

  /// On Linux only `JSONSerialization` tells where JSON goes wrong, and it counts in bytes.
  private static func syntaxError(in json: Data) -> String? {
    do {
      _ = try JSONSerialization.jsonObject(with: json)
      return nil
    } catch {
      let info = (error as NSError).userInfo
      let detail = info[NSDebugDescriptionErrorKey] as? String ?? ""
      let stated = detail.components(separatedBy: "character ").last.flatMap { Int($0.prefix(while: \.isNumber)) }
      let before = json.prefix(info["NSJSONSerializationErrorIndex"] as? Int ?? stated ?? json.count)
      let lines = before.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
      let column = String(decoding: lines.last ?? Data(), as: UTF8.self).count + 1
      return "not valid JSON at line \(lines.count), column \(column). \(detail)"
    }
  }
}
