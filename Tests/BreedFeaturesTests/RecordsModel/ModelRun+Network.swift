import TestSupport

@testable import BreedFeatures
@testable import BreedStore

/// What becomes of each request.
@available(iOS 17, macOS 14, *) extension ModelRun {
  private enum Fate {
    case answered, requestLost, replyLost, late, acknowledged, webPage, webPageAfterEffect, errorIn200, unavailable
    case unavailableAfterEffect
  }

  private static let webPage = Stubs.Reply.data(Data("<!doctype html><p>Busy</p>".utf8), contentType: "text/html")

  func answer(_ request: Stubs.Request) async throws -> Stubs.Reply {
    let line = "  \(request.method) \(request.url.path)\(request.url.query.map { "?" + $0 } ?? "") \(request.text)"
    let texts = [request.url.absoluteString.removingPercentEncoding ?? "", request.text]
    oracle.require(!texts.contains { $0.contains("row~") }, "A request has a row's id: \(line)")
    try windows[0].library.recordQueue.catchUp()
    try draw()
    guard !isOffline else { return .error(.notConnectedToInternet) }
    return try await request.method == "GET" ? read(request, line: line) : write(request, line: line)
  }

  @discardableResult
  func commit(_ write: ModelOracle.Write, at time: Int) -> ModelServer.Record {
    let record = oracle.commit(write, at: time)
    // The app takes a value that it has not seen before for what the server has made of its own.
    let isUnknown = record["color"].map { !write.served.contains("\(record.path) \($0)") }
    if isUnknown ?? oracle.server.habits.contains(.normalises) { oracle.noteNoEvidence(ofColorIn: write) }
    for key in ModelItem.keys where write.fields[key] != nil { record[key].map(frames.forget(value:)) }
    return record
  }

  private func read(_ request: Stubs.Request, line: String) async throws -> Stubs.Reply {
    let (reply, records) = oracle.server.read(request, at: time)
    if setting == .misbehaving, !isCalm, random.below(25) == 0 {
      oracle.note("\(line)fails")
      let isWebPage = oracle.server.habits.contains(.answersWithWebPage)
      return random.pick([.error(.networkConnectionLost), isWebPage ? Self.webPage : .status(503)])
    }
    oracle.note(line + "→ " + records.map(\.summary).joined(separator: " "))
    guard try await overlap() else { return .never }
    oracle.noteServed(records, asOf: time - oracle.server.age)
    let target = ModelServer.Target(request)
    if let id = target.id { oracle.noteServed("\(target.kind)/\(id)", asOf: time - oracle.server.age) }
    return reply
  }

  private func write(_ request: Stubs.Request, line: String) async throws -> Stubs.Reply {
    let write = oracle.noteRequest(request, for: windows[0].inFlight?.row ?? "", at: time)
    let fate = drawFate()
    oracle.note("\(line) of subject \(write.subject): \(fate)")
    switch fate {
    case .requestLost: return .error(.networkConnectionLost)
    case .webPage: return Self.webPage
    case .unavailable: return .status(503)
    case .late:
      // With the lag of a replica, a read shows it within the minute that the engine allows.
      lateWrites.append((time + 1 + random.below(50), write))
      return .error(.timedOut)
    case .errorIn200:
      errors.noteRefusal(of: write.row)
      return .json(#"{"success": false, "error": "The database is read-only."}"#)
    default: break
    }
    let isAwaited = try await overlap()
    let isRefused = oracle.server.refusal(of: write.method, to: write.target, fields: write.fields) != nil
    let reply = serve(write, isAcknowledged: fate == .acknowledged)
    guard isAwaited, try await overlap() else { return .never }
    switch fate {
    // A lost refusal is like a lost request, after which another device's changes can leave the outcome open.
    case .replyLost where isRefused && setting == .lostRepliesOnly && hasOtherDevice: return reply()
    case .replyLost:
      errors.lostReplies.insert(write.row)
      return .error(.networkConnectionLost)
    case .webPageAfterEffect: return Self.webPage
    case .unavailableAfterEffect: return .status(503)
    default: return reply()
    }
  }

  /// Gives the write its effect, and returns the step that delivers its reply.
  private func serve(_ write: ModelOracle.Write, isAcknowledged: Bool) -> () -> Stubs.Reply {
    if let status = oracle.server.refusal(of: write.method, to: write.target, fields: write.fields) {
      oracle.note("    refused with \(status)")
      errors.noteRefusal(of: write.row)
      return { .status(status) }
    }
    let record = commit(write, at: time)
    oracle.note("    done to \(record.path)")
    let (json, status) = (oracle.server.json(of: record), write.method == "POST" ? 201 : 200)
    return { [self] in
      guard write.method != "DELETE" else { return .status(204) }
      guard isAcknowledged else {
        oracle.noteServed([record], asOf: time)
        return .json(json, status: status)
      }
      oracle.noteNoEvidence(ofColorIn: write)
      if write.method == "POST" { oracle.noteServed(record.path, asOf: time) }
      let bodies = [#"{"message": "Saved", "id": \#(record.id)}"#, #"{"message": "Saved"}"#]
      return .json(random.pick(bodies), status: status)
    }
  }

  private func drawFate() -> Fate {
    guard !isCalm else { return .answered }
    guard setting == .misbehaving else { return random.below(3) == 0 ? .replyLost : .answered }
    let fates: [(ModelServer.Habit, [Fate])] = [
      (.commitsAfterTimeOut, [.late, .late, .late]), (.acknowledges, Array(repeating: .acknowledged, count: 20)),
      (.answersWithWebPage, [.webPage, .webPageAfterEffect]), (.reportsErrorIn200, [.errorIn200, .errorIn200]),
      (.answers503AfterEffect, [.unavailable, .unavailableAfterEffect, .unavailableAfterEffect]),
    ]
    let usual = Array(repeating: Fate.answered, count: 20) + [.requestLost, .replyLost, .replyLost]
    return random.pick(usual + fates.filter { oracle.server.habits.contains($0.0) }.flatMap(\.1))
  }
}
