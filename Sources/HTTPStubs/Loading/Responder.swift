/// Plays the part of the server and the network for one task: waits, redirects, cookies and the body.
struct Responder: Sendable {
  private static let redirectLimit: Int = 20

  let table: StubTable
  let caller: Caller
  let connection: Connection

  /// Call it on the session's queue. A reply with nothing to wait for is sent before it returns.
  func start(_ original: URLRequest) {
    if let obstacle = caller.obstacle {
      let message = "No stub can answer \(Stubs.Request(original)): \(obstacle)."
      return connection.send([.failure(Stubs.Failure(.unsupported, message))])
    }
    let request = caller.settings.apply(to: original)
    if let readBody = caller.pendingBody(of: request) {
      return connection.produce { [inPieces = caller.acceptsPieces] in
        var request = request
        request.httpBodyStream = nil
        request.httpBody = try await readBody()
        try await play(table.answer(request), inPieces: inPieces)
      }
    }
    let answer = table.answer(request)
    if answer.reply.isImmediate, let response = try? receive(answer) {
      connection.send([.response(response)] + answer.reply.closingEvents(for: answer.request, from: 0))
    } else {
      connection.produce { [inPieces = caller.acceptsPieces] in try await play(answer, inPieces: inPieces) }
    }
  }

  private func play(_ first: StubTable.Answer, inPieces: Bool) async throws {
    var answer = first
    for _ in 0...Self.redirectLimit {
      answer = try await settle(answer)
      let response = try receive(answer)
      guard let redirect = response as? HTTPURLResponse,
        let proposed = Redirect.request(following: redirect, to: answer.request),
        let next = try await caller.follow(caller.settings.addingCookies(to: proposed), after: redirect, on: connection)
      else { return try await transfer(answer, response: response, inPieces: inPieces) }
      try Task.checkCancellation()
      answer = table.answer(caller.settings.apply(to: next))
    }
    throw URLError(.httpTooManyRedirects)
  }

  /// Serves the reply's waits, and turns a computed or passed-through reply into a plain one.
  private func settle(_ answer: StubTable.Answer) async throws -> StubTable.Answer {
    var answer = answer
    let (reply, request) = (answer.reply, answer.request)
    let timeout = caller.settings.timeout(for: request.urlRequest)
    if let gate = reply.gate { try await answer.timeline.wait(for: gate, timeout: timeout) }
    try await answer.timeline.wait(reply.delay, timeout: timeout)
    let inner: Stubs.Reply
    switch reply.outcome {
    case .computed(let make):
      inner = try await make(request)
    case .passThrough:
      inner = try await Upstream.through(caller.settings.laterProtocols).load(request.urlRequest, timeout: timeout)
      table.recorder?.add(request, reply: inner, number: answer.number)
    case .http, .notHTTP, .failure:
      return answer
    }
    answer.reply = inner.inheriting(from: reply)
    if let clock = inner.clock { answer.timeline = Timeline(clock) }
    return try await settle(answer)
  }

  /// Builds the response and stores its cookies, which Foundation does only for its own protocols.
  private func receive(_ answer: StubTable.Answer) throws -> URLResponse {
    let (reply, url) = (answer.reply, answer.request.url)
    let response = try reply.response(for: url)
    if let header = reply.header("Set-Cookie"), answer.request.urlRequest.httpShouldHandleCookies {
      let cookies = HTTPCookie.cookies(withResponseHeaderFields: ["Set-Cookie": header], for: url)
      caller.settings.cookies?.setCookies(cookies, for: url, mainDocumentURL: nil)
    }
    return response
  }

  private func transfer(_ answer: StubTable.Answer, response: URLResponse, inPieces: Bool) async throws {
    connection.send([.response(response)])
    var (timeline, sent) = (answer.timeline, 0)
    if let rate = answer.reply.bytesPerSecond {
      let body = answer.reply.sentBody(for: answer.request)
      let (step, timeout) = (max(rate / 10, 1), caller.settings.timeout(for: answer.request.urlRequest))
      let time: (Int) -> Duration = { .seconds($0) / rate }
      for start in stride(from: 0, to: body.count, by: step) {
        let piece = body.dropFirst(start).prefix(step)
        try await timeline.wait(time(start + piece.count) - time(start), timeout: timeout)
        guard inPieces else { continue }
        connection.send([.data(Data(piece))])
        sent += piece.count
      }
    }
    connection.send(answer.reply.closingEvents(for: answer.request, from: sent))
  }
}
