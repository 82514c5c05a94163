extension Stubs {
  /// Adds a stub for each request in a HAR file. See ``replay(har:)``.
  public func replay(contentsOf file: URL) throws {
    guard file.isFileURL, let data = FileManager.default.contents(atPath: file.path) else {
      throw Failure(.invalidArchive, "\(file.path) is not a readable file.")
    }
    try replay(data, name: file.lastPathComponent)
  }

  /// Adds a stub for each request in a HAR archive, matched by method and URL.
  ///
  /// Repeats of a request are answered in the order in which they began, and the last one repeats.
  /// - Throws: A ``Failure`` that names the place, if the archive is broken. No stub is added then.
  public func replay(har data: Data) throws {
    try replay(data, name: "HAR")
  }

  private func replay(_ data: Data, name: String) throws {
    let entries: [ReplayedEntry]
    let json = data.starts(with: [0xEF, 0xBB, 0xBF]) ? Data(data.dropFirst(3)) : data
    do {
      entries = try JSONDecoder().decode(ReplayedEntry.Archive.self, from: json).log.entries
    } catch let error as DecodingError {
      throw Failure(.invalidArchive, "\(name): \(HARError.explain(error, in: json))")
    }
    let starts = entries.compactMap(\.start)
    let order = entries.indices.sorted { starts.count == entries.count ? (starts[$0], $0) < (starts[$1], $1) : $0 < $1 }
    var routes: [(key: ReplayKey, replies: [Reply])] = []
    var positions: [String: Int] = [:]
    for index in order {
      let (entry, place) = (entries[index], "\(name): log.entries[\(index)]")
      guard let url = URL(escaping: entry.request.url), url.scheme != nil else {
        throw Failure(.invalidArchive, "\(place).request.url is not a URL.")
      }
      let key = ReplayKey(method: entry.request.method, url: url)
      let position = positions[key.sortKey] ?? routes.count
      if position == routes.count { routes.append((key, [])) }
      positions[key.sortKey] = position
      routes[position].replies.append(try entry.reply(at: place))
    }
    for route in routes { on(route.key.matcher).reply(route.replies) }
  }
}
