/// Plays the part of the server and the network for one task: waits, redirects, cookies and the body.
struct Responder: Sendable {
  private static let redirectLimit: Int = 20

  let table: StubTable
  let caller: Caller
  let connection: Connection

  /// Call it on the session's queue. A reply with nothing to wait for is sent before it returns.
  func start(_ original: URLRequest) {
    if let obstacle = caller.obstacle {
      let failure = Stubs.Failure(.unsupported, "No stub can answer \(Stubs.Request(original)): \(obstacle).")
      table.complain(failure.description)
      return connection.send([.failure(failure)])
    }
    let request = caller.settings.apply(to: original)
    let readBody = caller.pendingBody(of: request)
    guard (request.httpMethod ?? "GET") != "GET" || readBody == nil && request.httpBody?.isEmpty != false else {
      // A real connection refuses a GET with a body, in these words.
      let error = URLError(
        .dataLengthExceedsMaximum, userInfo: [NSLocalizedDescriptionKey: "resource exceeds maximum size"])
      return connection.send([.failure(Stubs.Request(request).failing(with: error))])
    }
    if let readBody {
      return connection.produce { [inPieces = caller.acceptsPieces] in
        var request = request
        request.httpBodyStream = nil
        request.httpBody = try await readBody()
        try await play(send(request), inPieces: inPieces)
      }
    }
    let answer = send(request)
    if answer.reply.isImmediate, let response = try? receive(answer) {
      connection.send([.response(response)] + answer.reply.closingEvents(for: answer.request, from: 0))
    } else {
      connection.produce { [inPieces = caller.acceptsPieces] in try await play(answer, inPieces: inPieces) }
    }
  }

  private func send(_ request: URLRequest) -> StubTable.Answer {
    if let count = request.httpBody?.count, count > 0 { caller.reportUpload(of: count) }
    return table.answer(request)
  }

  private func play(_ first: StubTable.Answer, inPieces: Bool) async throws {
    var answer = first
    do {
      for _ in 0...Self.redirectLimit {
        answer = try await settle(answer)
        let response = try receive(answer)
        guard let redirect = response as? HTTPURLResponse,
          let proposed = Redirect.request(following: redirect, to: answer.request),
          let next = try await caller.follow(
            caller.settings.addingCookies(to: proposed), after: redirect, on: connection)
        else { return try await transfer(answer, response: response, inPieces: inPieces) }
        try Task.checkCancellation()
        answer = send(caller.settings.apply(to: next))
      }
      throw URLError(.httpTooManyRedirects)
    } catch {
      throw answer.request.failing(with: error)
    }
  }

  /// Serves the reply's waits, and turns a computed or passed-through reply into a plain one.
  private func settle(_ answer: StubTable.Answer) async throws -> StubTable.Answer {
    var answer = answer
    let reply = answer.reply
    let request = answer.request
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
    let reply = answer.reply
    let url = answer.request.url
    let response = try reply.response(for: url)
    if let header = reply.header("Set-Cookie"), answer.request.urlRequest.httpShouldHandleCookies {
      let cookies = HTTPCookie.cookies(withResponseHeaderFields: ["Set-Cookie": header], for: url)
      caller.settings.cookies?.setCookies(cookies, for: url, mainDocumentURL: nil)
    }
    return response
  }

  private func transfer(_ answer: StubTable.Answer, response: URLResponse, inPieces: Bool) async throws {
    connection.send([.response(response)])
    let timeout = caller.settings.timeout(for: answer.request.urlRequest)
    var timeline = answer.timeline
    var sent = 0
    for piece in answer.reply.pieces(for: answer.request) {
      try await timeline.wait(piece.wait, timeout: timeout)
      guard inPieces else { continue }
      connection.send([.data(piece.data)])
      sent += piece.data.count
    }
    connection.send(answer.reply.closingEvents(for: answer.request, from: sent))
  }
}
