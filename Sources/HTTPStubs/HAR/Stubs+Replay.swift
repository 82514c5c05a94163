extension Stubs {
  /// Adds a stub for each request in a HAR file. See ``replay(har:)``.
  public func replay(contentsOf file: URL) throws {
    replay(try Archive(contentsOf: file))
  }

  /// Adds a stub for each method and URL in a HAR archive, such as a browser exports.
  ///
  /// A request gets an entry with the same body, and repeats are answered in the order in which they began; the last
  /// one repeats. If no entry has that body, the next one answers all the same, and ``verify()`` reports it. For a
  /// replay that refuses such a request, see ``use(cassette:mode:matching:redacting:)``.
  /// - Throws: A ``Failure`` that names the place, if the archive is broken. No stub is added then.
  public func replay(har data: Data) throws {
    replay(try Archive(data, name: "HAR"))
  }

  private func replay(_ archive: Archive) {
    for (_, entries) in archive.groups(by: { Self.route(of: $0).key }) {
      let recorded = entries.map {
        (fingerprint: $0.fingerprint(rules: Cassette.Matching()), hasBody: $0.request.body != nil)
      }
      var stub = StubTable.Stub(matcher: Self.route(of: entries[0]).matcher, replies: entries.map(\.reply))
      stub.mismatches = { request in
        let sent = [false, true].map { Fingerprint(request, rules: Cassette.Matching(), redaction: .off, withBody: $0) }
        return recorded.map { $0.fingerprint.difference(from: sent[$0.hasBody ? 1 : 0], redaction: .standard) }
      }
      table.add(stub)
    }
    table.keep(archive.entries)
  }

  /// The method and the URL to match. A redacted query value matches any value.
  private static func route(of entry: Archive.Entry) -> (key: [String?], matcher: Matcher) {
    let address = Address(entry.url)
    let expected = address.sortedQuery.map {
      $0.value?.hasPrefix(Redactor.placeholder) == true
        ? Address.Parameter(name: $0.name, value: Redactor.placeholder) : $0
    }
    let query = Matcher(Matcher.describe(expected), found: { Matcher.describe($0.address.query) }) { request in
      request.address.sortedQuery.elementsEqual(expected) {
        $0.name == $1.name && [$0.value, Redactor.placeholder].contains($1.value)
      }
    }
    let fingerprint = entry.fingerprint(rules: Cassette.Matching(), withBody: false)
    let key: [String?] = [fingerprint.method, fingerprint.location] + expected.flatMap { [$0.name, $0.value] }
    return (key, .all([.method(entry.request.method), .location(address), query]))
  }
}
