import BreedFeatures
import BreedFixtures

/// An outbox with its store on the disk.
@MainActor struct OutboxCases {
  private struct Note: Codable {
    let text: String
  }

  let scratch: URL

  func measureAdd() async throws {
    let (bare, library) = (try BareStore.queue(count: 1000, in: scratch), RecordFixture(count: 0, in: scratch).launch())
    let outbox = try library.outbox(of: Note.self, named: "notes") { _ in }
    for number in 0..<1000 { try outbox.add(Note(text: "\(number)")) }
    let times = try await Report.interleave(
      rounds: 101,
      [
        { try Cost.ofBlocking { try bare.execute(BareStore.insert) } },
        { try Cost.ofBlocking { try outbox.add(Note(text: "Shy")) } },
      ])
    try verify(outbox.pending.count == 1102, "every action is added")
    Report.row("`add` behind 1,000 actions", times[1], times[0], limit: 1.5)
  }

  func measureSending() async throws {
    let server = try LoopbackServer { $0.reply(201, text: #"{"id": 1}"#) }
    func send(_ count: Int) -> Report.Case {
      { @Sendable @MainActor in
        let library = try RecordFixture(server, in: scratch).launch()
        let outbox = try library.outbox(of: Note.self, named: "notes") { [repository = library.repository] in
          try await repository.send(.post, "notes", json: $0)
        }
        for number in 0..<count { try outbox.add(Note(text: "\(number)")) }
        let (sentBefore, start) = (server.requests.count, Cost.now)
        await library.flush()
        let cost = Cost.now - start
        try verify(outbox.pending.isEmpty && server.requests.count == sentBefore + count, "each action is sent once")
        return cost
      }
    }
    let baseline = try BareStore.sending(to: server, body: #"{"text":"Shy"}"#, in: scratch)
    let times = try await Report.interleave(rounds: 3, [baseline, send(1000), send(100)])
    Report.row("Sending 1,000 actions", times[1], times[0], limit: 3)
    Report.row("Sending ten times the actions", times[1], times[2], limit: 12)
  }
}
