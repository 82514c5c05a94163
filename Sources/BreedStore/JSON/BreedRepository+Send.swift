import WebGroundwork

extension BreedRepository {
  /// Sends any request, with the feed's deadline, rate limit and credentials. The reply is not cached.
  ///
  /// A relative URL is resolved against the backend's, and the request's own headers win over the repository's. Only a
  /// GET is retried, since anything else may already have had its effect.
  ///
  /// Unless the method is GET, HEAD or OPTIONS, a request that may have reached the server invalidates the stored JSON
  /// as ``invalidate(_:)`` does, even if it fails.
  ///
  /// With no scope, a request with a password whose reply sets a cookie counts as a sign-in of another person. The
  /// stored JSON and records are removed. The waiting changes are withheld, and count as failed. No change can be
  /// stored until ``signOut()``.
  /// - Throws: A `BreedError` or `CancellationError`. It throws for a status that is no success, and for a write whose
  ///   reply is a web page, or is JSON that reports an error and has no id.
  @discardableResult
  public nonisolated func send(_ request: URLRequest) async throws -> (Data, HTTPURLResponse) {
    let reply = try await reply(to: request, refusesReportedError: true)
    return (reply.body, reply.response)
  }

  /// Sends a request with an optional JSON body, by the rules of ``send(_:)``.
  ///
  /// ```swift
  /// try await repository.send(.delete, "favourites/\(id)")
  /// ```
  /// - Parameters:
  ///   - method: The request's method.
  ///   - path: A link, which is resolved against the backend's URL.
  ///   - query: Items to add to it. They are escaped.
  ///   - headers: Headers to add, such as `If-Match`.
  ///   - json: The body, which the options' encoder writes. If it cannot be encoded, nothing is sent.
  /// - Returns: The reply's body, and the response.
  /// - Throws: A `BreedError`, also for a status that is no success; or `CancellationError`.
  @discardableResult
  public nonisolated func send(
    _ method: Method, _ path: Path, query: [String: String] = [:], headers: [String: String] = [:],
    json: (any Encodable & Sendable)? = nil
  ) async throws -> (Data, HTTPURLResponse) {
    try await send(request(method, path, query: query, headers: headers, json: json))
  }

  /// Sends a request as ``send(_:_:query:headers:json:)`` does, and decodes the reply.
  ///
  /// If the reply does not decode, the request has still succeeded. The error then has the reason `malformedFeed`, and
  /// the reply's 2xx status as its `httpStatus`.
  ///
  /// An empty reply counts as JSON `null`, so it needs an optional type.
  ///
  /// ```swift
  /// let made = try await repository.send(.post, "favourites", json: heart, as: Made.self)
  /// ```
  /// - Throws: A `BreedError`, or `CancellationError`.
  public nonisolated func send<Value: Decodable & Sendable>(
    _ method: Method, _ path: Path, query: [String: String] = [:], headers: [String: String] = [:],
    json: (any Encodable & Sendable)? = nil,
    as type: Value.Type, decoder: JSONDecoder? = nil
  ) async throws -> Value {
    let reply = try await reply(
      to: request(method, path, query: query, headers: headers, json: json), refusesReportedError: false)
    let url = try backend.url(for: path)
    do {
      return try coding(with: decoder).decode(type, from: reply.json, at: url, in: reply)
    } catch {
      throw error.reworded {
        "The \(method.rawValue) succeeded (HTTP \(reply.status)), but its reply cannot be used. \($0)"
      }
    }
  }

  /// Marks as stale the stored JSON and photos at this path, above it and below it, whatever its query, as a write to
  /// it would.
  ///
  /// Paths are compared by whole segments, within one origin and scope. Invalidated JSON is not deleted: it is still
  /// returned offline, as stale.
  public nonisolated func invalidate(_ path: Path) async {
    guard let url = try? url(for: path) else { return }
    await records.invalidate(url)
    await invalidateReplies(at: url)
  }

  nonisolated func invalidateReplies(at url: URL) async {
    for write in await beginWrites(to: url) { await cacheStore.endWrite(write, mayHaveArrived: true) }
  }

  private nonisolated func beginWrites(to url: URL) async -> [PendingWrite] {
    var writes: [PendingWrite] = []
    for endpoint in Endpoint.changed(byWriteTo: url, scope: backend.account.scope) {
      writes.append(await cacheStore.beginWrite(to: endpoint))
    }
    return writes
  }

  private nonisolated func request(
    _ method: Method, _ path: Path, query: [String: String], headers: [String: String], json: (any Encodable)?
  ) throws(BreedError) -> URLRequest {
    var request = URLRequest(url: try backend.url(for: path, query: query))
    request.httpMethod = method.rawValue
    if let json {
      guard request.isWrite else { throw BreedError(.invalidRequest, "A \(method.rawValue) cannot have a body.") }
      request.httpBody = try backend.coding.encode(json)
      request.setValue("application/json", forHTTPHeaderField: "Content-Type")
    }
    for (name, value) in headers {
      // Foundation would drop such a header in silence, and a write would lose its condition.
      guard !name.isEmpty, !(name + value).utf8.contains(where: "\r\n\0".utf8.contains) else {
        throw BreedError(.invalidRequest, "The header \"\(name.excerpt())\" has characters that cannot be sent.")
      }
      request.setValue(value, forHTTPHeaderField: name)
    }
    return request
  }

  nonisolated func request(for original: URLRequest, retries: Bool) throws(BreedError) -> Request {
    guard let link = original.url else { throw BreedError(.invalidRequest, "The request has no URL.") }
    try pipeline.requireOpen()
    var request = backend.request(
      for: try backend.url(for: Path(verbatim: link)), retry: retries ? options.retry : .off, since: generation)
    request.original = original
    request.credentials.hide(headers: original.allHTTPHeaderFields ?? [:])
    return request
  }

  private nonisolated func reply(to original: URLRequest, refusesReportedError: Bool) async throws -> Reply {
    let attempt = ActionAttempt.running
    let isGet = original.httpMethod?.uppercased() ?? "GET" == "GET"
    let request = try request(for: replacingRowIDs(in: original), retries: isGet && attempt?.maySleep != false)
    let endpoint = endpoint(at: request.url)
    guard original.isWrite else {
      guard let attempt else { return try await pipeline.send(request) }
      return try await attempt.read(request.url, with: self, age: { Freshness.age(by: $0.header) }) {
        var request = request
        request.waitsForSignIn = true
        return try await pipeline.send(request)
      }
    }
    // The lists are invalidated before the write, in case the app is killed during it. They are invalidated again
    // afterwards, because a read may have begun in between.
    await records.invalidate(request.url)
    let result: Result<Reply, any Error>
    var settlesAt: Date?
    do {
      let reply = try await noticingSignIn(in: request) {
        if let attempt { try await attempt.write(request, with: self) } else { try await write(request) }
      }
      result = .success(reply)
    } catch {
      result = .failure(error)
      if request.mayHaveTakenEffect(despite: error) { settlesAt = cacheStore.settlingDate }
    }
    if request.trace.value.mayHaveArrived { await records.invalidate(request.url, settlingAt: settlesAt) }
    let reply = try result.get()
    let wantsPage = original.value(forHTTPHeaderField: "Accept")?.contains("html") == true
    if let error = reply.webPageError, !wantsPage { throw error }
    // The target of a 303 could not be read. Unless it is the write's own path or near it, it may be a sign-in page.
    if reply.status == 303, attempt != nil, reply.targetStatus.map({ [401, 406].contains($0) || $0 >= 500 }) ?? true,
      reply.header("Location").flatMap({ URL(link: $0, relativeTo: reply.url) }).map(self.endpoint)?.overlaps(endpoint)
        == false
    {
      let message =
        "\(request.url.serverName ?? "The server") redirected the write to a page that cannot be read, and may ask for a sign-in."
      throw BreedError(code: .transport, reason: .serverError, message: message, isRetryable: true)
    }
    // A reply with an id is a record, in which a field such as `"status": "failed"` is data and reports no error.
    if refusesReportedError, let error = pipeline.reportedError(in: reply, to: request),
      (try? JSON(parsing: reply.body))?.object?.value(for: "id") == nil
    {
      attempt?.forget(request, at: endpoint)
      throw error
    }
    return reply
  }

  /// Sends a write, and invalidates each path that it may have reached.
  nonisolated func write(_ request: Request) async throws -> Reply {
    // Nil once the request has ended, which at its deadline may be in the middle of a redirect.
    let writes = Locked<[PendingWrite]?>(await beginWrites(to: request.url))
    var request = request
    request.deadline = request.deadline.restarted()
    request.willRedirectWrite = { [self] url in
      for write in await beginWrites(to: url) where writes.withLock({ $0?.append(write) }) == nil {
        await cacheStore.endWrite(write, mayHaveArrived: false)
      }
    }
    let result: Result<Reply, any Error>
    var settlesAt: Date?
    do {
      result = .success(try await pipeline.send(request))
    } catch {
      result = .failure(error)
      // The server may finish the write after the next read, whose reply would then stay fresh without it.
      if request.mayHaveTakenEffect(despite: error) { settlesAt = cacheStore.settlingDate }
    }
    for var write in writes.withLock({ $0.take() }) ?? [] {
      write.settlesAt = settlesAt
      await cacheStore.endWrite(write, mayHaveArrived: request.trace.value.mayHaveArrived)
    }
    return try result.get()
  }
}
