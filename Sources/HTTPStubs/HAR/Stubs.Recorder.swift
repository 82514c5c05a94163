extension Stubs {
  /// Passes unmatched requests through, and records every request that goes to the network from now on.
  public func record(redacting redaction: Redaction = .standard) -> Recorder {
    let recorder = Recorder(redaction: redaction)
    table.recorder = recorder
    passThrough()
    return recorder
  }

  /// Real traffic, ready to be written as HAR 1.2.
  ///
  /// The same traffic gives the same bytes: entries are sorted by URL, with repeats in order, and times and the `Date`
  /// and `Age` headers are left out.
  public final class Recorder: Sendable {
    private let redaction: Redaction
    private let entries = Monitor<[(url: String, number: Int, entry: RecordedEntry)]>([])

    init(redaction: Redaction) {
      self.redaction = redaction
    }

    /// Returns the archive of the exchanges that have ended.
    public func data() throws -> Data {
      let sorted = entries.read { $0 }.sorted { ($0.url, $0.number) < ($1.url, $1.number) }
      let encoder = JSONEncoder()
      encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]
      return try encoder.encode(["log": RecordedEntry.Log(entries: sorted.map(\.entry))]) + Data("\n".utf8)
    }

    /// Writes the archive to `file`, replacing it whole.
    public func write(to file: URL) throws {
      try data().write(to: file, options: .atomic)
    }

    func add(_ request: Request, reply: Reply, number: Int) {
      let entry = RecordedEntry(request, reply: reply, redaction: redaction)
      let url = redaction.apply(toURL: request.url.absoluteString)
      entries.update { $0.append((ReplayKey(method: request.method, url: URL(string: url)).sortKey, number, entry)) }
    }
  }
}
