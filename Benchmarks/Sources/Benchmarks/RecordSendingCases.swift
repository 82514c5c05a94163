import BreedFeatures
import BreedFixtures

/// Changes to records on their way to a server on loopback.
@MainActor struct RecordSendingCases {
  private struct Note: Codable {
    let chore: RecordReference
    let text: String
  }

  private struct Portrait: Codable {
    var photo: RecordFile?
  }

  private static let photo: Data = Data((0..<3_000_000).map { _ in UInt8.random(in: 0...255) })

  let scratch: URL

  func measureCreates() async throws {
    let server = try Self.makeServer()
    func send(_ count: Int, withNotes: Bool = false) -> Report.Case {
      { @Sendable @MainActor in
        let library = try RecordFixture(server, in: scratch).launch()
        let (chores, notes) = (library.chores, library.records(of: Note.self, at: "notes"))
        let ids = try (0..<count).map { try chores.create(Chore(title: "\($0)")) }
        for id in ids where withNotes { try notes.create(Note(chore: RecordReference(id), text: "Shy")) }
        let cost = await Cost.of { await library.flush() }
        try verify(library.changes.isEmpty && chores.rows.allSatisfy { $0.serverID != nil }, "each record is created")
        try verify(notes.rows.allSatisfy { chores.row($0.value.chore) != nil }, "each note has its chore")
        return cost
      }
    }
    let baseline = try BareStore.sending(to: server, body: Chore.json(0), in: scratch)
    let times = try await Report.interleave(rounds: 3, [baseline, send(1000), send(1000, withNotes: true)])
    Report.row("Sending 1,000 creates", times[1], times[0], limit: 2.5)
    Report.row("Sending ten times the creates", try await send(10_000)(), times[1], limit: 12)
    Report.row("Sending 1,000 creates, and 1,000 that refer to them", times[2], times[1] + times[1])
  }

  func measureRequestsOfCreates() async throws {
    let server = try Self.makeServer(listsRecords: true)
    let library = try RecordFixture(server, in: scratch).launch()
    let chores = library.chores
    for number in 0..<100 { try chores.create(Chore(title: "\(number)")) }
    let (start, screen) = (Cost.now, Task { await chores.run() })
    defer { screen.cancel() }
    while library.status.pendingCount > 0 || chores.isStale || chores.isLoading {
      try verify((Cost.now - start).wall < 60_000, "the changes are sent")
      try await Task.sleep(for: .milliseconds(5))
    }
    let seconds = ((Cost.now - start).wall / 1000).rounded(.down)
    try verify(server.requests.count { $0.method == "POST" } == 100 && chores.rows.count == 100, "each is created once")
    Report.row(
      "Requests for 100 creates, under an open list", Double(server.requests.count), 100, unit: "requests",
      limit: (110 + seconds) / 100)
  }

  func measureFile() async throws {
    let bare = try BareStore.queue(count: 0, in: scratch)
    let portraits = RecordFixture(count: 0, in: scratch).launch().records(of: Portrait.self, at: "portraits")
    let create: Report.Case = { @Sendable @MainActor in
      try Cost.ofBlocking { try portraits.create(Portrait(photo: RecordFile(Self.photo, named: "tom.jpg"))) }
    }
    let insert: Report.Case = { [photo = Self.photo] in try Cost.ofBlocking { try bare.insert(photo) } }
    let times = try await Report.interleave(rounds: 21, [insert, create])
    try verify(portraits.rows.count == 22, "every record is stored")
    Report.row("`create` with a file of 3 MB", times[1], times[0], limit: 1.5)
  }

  /// The server is another process, so that its copy of the file does not count.
  func measureMemoryOfUpload() async throws {
    #if os(Linux)
      let (server, output) = (Process(), Pipe())
      server.executableURL = URL(fileURLWithPath: "/usr/bin/env")
      (server.arguments, server.standardOutput) = (["python3", "-c", Self.uploadServer], output)
      try server.run()
      defer { kill(server.processIdentifier, SIGKILL) }
      let port = String(decoding: output.fileHandleForReading.availableData, as: UTF8.self).filter(\.isNumber)
      let library = try RecordFixture(origin: "http://127.0.0.1:" + port, in: scratch).launch()
      var peaks: [Double] = []
      // The first upload warms up.
      for _ in 0..<4 {
        try library.records(of: Portrait.self, at: "portraits").create(
          Portrait(photo: RecordFile(Self.photo, named: "a.bin")))
        peaks.append(try await Memory.growth { await library.flush() })
        try verify(library.changes.isEmpty, "the file is sent")
      }
      Report.row("Memory of sending that file", peaks.dropFirst().sorted()[1] / 1e6, 3, unit: "MB", limit: 3)
    #endif
  }

  /// Answers each POST with its record and a new id.
  private static func makeServer(listsRecords: Bool = false) throws -> LoopbackServer {
    let (lastID, stored) = (Locked(0), Locked<[String]>([]))
    return try LoopbackServer { request in
      guard request.method == "POST" else {
        let records = stored.value
        return request.reply(text: #"{"count":\#(records.count),"results":[\#(records.joined(separator: ","))]}"#)
      }
      let id = lastID.withLock { id in
        id += 1
        return id
      }
      let record = #"{"id":\#(id),"# + String(decoding: request.body.dropFirst(), as: UTF8.self)
      if listsRecords { stored.withLock { $0.append(record) } }
      request.reply(201, text: record)
    }
  }

  private static let uploadServer: String = """
    import http.server, itertools, json
    ids = itertools.count(1)
    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            last = self.path.split("/")[-1]
            record = {"id": int(last), "photo": "a.bin"} if last.isdigit() else {"id": next(ids), "photo": None}
            body = json.dumps([] if self.command == "GET" else record).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        do_GET = do_POST = do_PATCH = answer
        def log_message(self, *arguments): pass
    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
    """
}

#if os(Linux)
  private enum Memory {
    /// By how many bytes the process's resident memory rises during `work`, at its peak.
    static func growth(isolation: isolated (any Actor)? = #isolation, during work: () async -> Void) async throws
      -> Double
    {
      // Memory that the allocator keeps would otherwise be used again, and not be counted.
      guard let trim = dlsym(nil, "malloc_trim") else { throw Failure("The allocator cannot give memory back.") }
      _ = unsafeBitCast(trim, to: (@convention(c) (Int) -> Int32).self)(0)
      try Data("5".utf8).write(to: URL(fileURLWithPath: "/proc/self/clear_refs"))
      let before = try peak()
      await work()
      return try peak() - before
    }

    private static func peak() throws -> Double {
      let status = try String(contentsOfFile: "/proc/self/status", encoding: .utf8)
      let line = status.split(separator: "\n").first { $0.hasPrefix("VmHWM") }
      guard let kilobytes = line.flatMap({ Double($0.filter(\.isNumber)) }) else { throw Failure("No peak is given.") }
      return kilobytes * 1024
    }
  }
#endif
