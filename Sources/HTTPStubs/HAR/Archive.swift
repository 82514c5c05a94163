/// A HAR file that has been read.
struct Archive: Sendable {
  struct Entry: Sendable {
    let request: ReadEntry.Request
    let url: URL
    let reply: Stubs.Reply
    /// The entry as the file has it, to be written again with nothing lost.
    let original: JSONValue

    func fingerprint(rules: Stubs.Cassette.Matching, withBody: Bool = true) -> Fingerprint {
      let body = withBody ? request.body : nil
      return Fingerprint(
        method: request.method, address: Address(url), body: body, header: request.header, rules: rules)
    }
  }

  private struct File<Entry: Decodable>: Decodable {
    struct Log: Decodable {
      let entries: [Entry]
      let _ignored: [String]?
    }

    let log: Log
  }

  /// In the order in which they began.
  let entries: [Entry]
  /// What a cassette ignored when it sorted the entries; nil for any other file.
  let ignoredNames: [String]?

  init(contentsOf file: URL) throws(Stubs.Failure) {
    guard file.isFileURL, let data = FileManager.default.contents(atPath: file.path) else {
      throw Stubs.Failure(.invalidArchive, "\(file.path) is not a readable file.")
    }
    try self.init(data, name: file.lastPathComponent)
  }

  init(_ data: Data, name: String) throws(Stubs.Failure) {
    let json = data.starts(with: [0xEF, 0xBB, 0xBF]) ? Data(data.dropFirst(3)) : data
    let log: File<ReadEntry>.Log
    do {
      log = try JSONDecoder().decode(File<ReadEntry>.self, from: json).log
    } catch {
      throw Stubs.Failure(.invalidArchive, "\(name): \(Self.explain(error, in: json))")
    }
    let originals =
      (try? JSONDecoder().decode(File<JSONValue>.self, from: json))?.log.entries ?? log.entries.map { _ in .null }
    let starts = log.entries.compactMap(\.start)
    let order = log.entries.indices.sorted {
      starts.count == log.entries.count ? (starts[$0], $0) < (starts[$1], $1) : $0 < $1
    }
    ignoredNames = log._ignored
    entries = try order.map { index throws(Stubs.Failure) in
      let entry = log.entries[index]
      let place = "\(name): log.entries[\(index)]"
      guard let url = URL(escaping: entry.request.url), url.scheme != nil else {
        throw Stubs.Failure(.invalidArchive, "\(place).request.url is not a URL.")
      }
      return Entry(request: entry.request, url: url, reply: try entry.reply(at: place), original: originals[index])
    }
  }

  /// Groups the entries by `key`, each group in order, and the groups in the order of their first entries.
  func groups<Key: Hashable>(by key: (Entry) -> Key) -> [(key: Key, entries: [Entry])] {
    let positions = Dictionary(grouping: entries.indices) { key(entries[$0]) }
    return positions.sorted { $0.value[0] < $1.value[0] }.map { ($0.key, $0.value.map { entries[$0] }) }
  }

  /// Names the place at which the file is broken.
  private static func explain(_ error: any Error, in json: Data) -> String {
    func path(_ keys: [any CodingKey]) -> String {
      let path = keys.map { key in key.intValue.map { "[\($0)]" } ?? ".\(key.stringValue)" }.joined()
      return path.isEmpty ? "the top level" : String(path.dropFirst())
    }
    switch error as? DecodingError {
    case .keyNotFound(let key, let context)?:
      return "\(path(context.codingPath + [key])) is missing."
    case .typeMismatch(_, let context)?, .valueNotFound(_, let context)?:
      return "\(path(context.codingPath)) has the wrong type."
    default:
      return syntaxError(in: json) ?? "a number or a string is unreadable, such as a status that is not a whole number."
    }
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
