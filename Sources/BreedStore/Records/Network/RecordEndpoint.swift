import WebGroundwork

/// Reads one list of records, or one record. Only this type knows a backend's URLs, methods and bodies. An extension
/// builds the writes, and ``WriteReply`` interprets their replies.
struct RecordEndpoint: Sendable {
  /// One reply to a read.
  struct Page: Sendable {
    var records: [ServerRecord] = []
    /// How many items it has, with those that have no id.
    var count: Int = 1
    /// Nil for one record.
    var hints: PagingHints?
    /// The URL that answered.
    var url: URL?
    /// For how many seconds a cache has held it.
    var age: TimeInterval = 0
    var etag: String?
    /// The record as it came, for one that was read at its own URL.
    var fields: RecordFields? { records.first?.fields }
  }

  let address: RecordAddress
  let repository: BreedRepository

  var conventions: BreedRepository.Conventions { address.conventions }

  func url(_ link: String) throws(BreedError) -> URL {
    guard RowID.all(in: link).isEmpty else { throw .unknownReference }
    guard let url = URL(string: try repository.records.secrets.restoring(in: link)) else {
      throw BreedError(.invalidRequest, "The address of the records is not a URL.")
    }
    return url
  }

  /// Reads one page, or one record. Pass true for `bypassesCaches` if a cached reply could mislead, as soon after a
  /// write.
  func page(at url: URL, retries: Bool, bypassesCaches: Bool) async throws -> Page {
    let repository = repository
    var request = repository.backend.request(
      for: url, retry: retries ? repository.options.retry : .off, since: repository.generation)
    request.credentials = request.credentials.alsoHiding(Credentials(in: try self.url(address.link), apiKey: nil))
    (request.forbiddenMeansSignIn, request.waitsForSignIn) = (conventions.forbiddenMeansSignIn, true)
    request.headers["Accept-Language"] = address.language
    if bypassesCaches { request.headers["Cache-Control"] = "no-cache" }
    let reply = try await repository.pipeline.send(request)
    guard request.isCurrent() else { throw CancellationError() }
    if let error = reply.webPageError { throw error }
    return try await offload { [request] _ in
      var page = try address.segment == nil ? list(in: reply, to: request) : record(in: reply, to: request)
      (page.url, page.etag) = (reply.url, reply.header("ETag"))
      page.age = Freshness.age(by: reply.header)
      return page
    }
  }

  /// Reads the record, or the list's first page, with no retry and past any HTTP cache.
  func readOnce() async throws -> Page { try await page(at: url(address.link), retries: false, bypassesCaches: true) }

  /// Reads the record before a write. Some caches ignore `no-cache`, so an old reply is asked for again at a new URL.
  func readPastCaches() async throws -> Page {
    let first = try await readOnce()
    guard first.age > RecordTimes.freshTime else { return first }
    let unique = try url(address.link).settingQuery("_", to: UUID().uuidString)
    return (try? await page(at: unique, retries: false, bypassesCaches: true)) ?? first
  }

  /// Whether the server answers with anything but a 404 for the list's path, or for one between that and the base URL.
  func knowsAnyPath() async throws -> Bool {
    let (list, base) = (try url(address.postLink), repository.backend.credentials.requestURL)
    guard var link = URLComponents(url: list, resolvingAgainstBaseURL: true) else { return false }
    let (segments, end) = (link.percentEncodedPath.split(separator: "/"), list.hasDirectoryPath ? "/" : "")
    let baseCount = base.path().split(separator: "/").count - (base.hasDirectoryPath ? 0 : 1)
    for count in stride(from: segments.count, to: max(min(baseCount, segments.count - 1), 0), by: -1) {
      link.percentEncodedPath = "/" + segments.prefix(count).joined(separator: "/") + end
      do {
        _ = try await page(at: link.url ?? list, retries: false, bypassesCaches: true)
        return true
      } catch let error as BreedError where error.isRefusedRead {
        if error.reason != .notFound { return true }
      }
    }
    return false
  }

  /// Asks for a second page of a list that says nothing of its paging, in each usual way. `known` has the ids in its
  /// first. Returns the paging that gives mostly new records, and whether the probes show that there are no more.
  func probePaging(after known: Set<String>) async throws -> (BreedFeed.Format.Paging.Rule?, Bool) {
    let (url, count) = (try self.url(address.link), String(known.count))
    var probes: [(name: String, value: String)] = [("page", "2"), ("offset", count), ("skip", count)]
    var (isAnswered, refusesAll) = (true, true)
    // The app has chosen a later page of its own.
    let firstPage: [String: [String?]] = ["page": [nil, "0", "1"], "offset": [nil, "0"], "skip": [nil, "0"]]
    guard firstPage.allSatisfy({ $1.contains(url.queryValue($0)) }) else { return (nil, false) }
    while !probes.isEmpty {
      let (name, value) = probes.removeFirst()
      do {
        let page = try await page(at: url.settingQuery(name, to: value), retries: false, bypassesCaches: true)
        let records = page.records
        refusesAll = false
        // A server's pages may be shorter than the reply that it gives with no paging.
        let statesMore = records.count < known.count && page.hints?.total?.value ?? 0 > known.count
        if statesMore || records.count(where: { !known.contains($0.segment) }) * 2 > records.count {
          return (name == "page" ? .number(name) : .offset(name), true)
        }
        // A cache may have answered for the list, and not for this URL.
        if records.contains(where: { !known.contains($0.segment) }) { isAnswered = false }
        // A server that counts from 0 has its second page at 1.
        if records.isEmpty, name == "page", value == "2" { probes.append((name, "1")) }
      } catch let error as BreedError where !error.isUnrelatedToAction {
        if error.isServerError { isAnswered = false }
        if ![400, 422].contains(error.httpStatus) { refusesAll = false }
      }
    }
    // A server that refuses each of these names may page by another, and have cut the list at a round number.
    return (nil, isAnswered && !(refusesAll && known.count.isMultiple(of: 5)))
  }

  /// The fields as they may be stored. A server may repeat the person's token in a record.
  func hidingCredentials(in fields: RecordFields) -> RecordFields {
    let scrubber = repository.backend.credentials.scrubber
    return scrubber.matches(json: fields.data) ? fields.redacted(by: scrubber) : fields
  }

  private func list(in reply: Reply, to request: Request) throws -> Page {
    // The records keep the server's keys, whatever the app's decoder would make of them.
    var coding = repository.backend.coding
    coding.decoder = nil
    let list = try ListPage<JSON>(reply.json, at: request.url, itemsAt: address.itemsAt, coding: coding, isNew: true)
    guard list.count <= RecordStore.countLimit else { throw RecordStore.tooLarge }
    let link = repository.records.secrets.credentials(in: try url(address.link), of: list.items.first?.object ?? [:])
    let own = Credentials(in: link, apiKey: nil)
    let scrubber = repository.backend.credentials.alsoHiding(own).scrubber
    let hasSecret = scrubber.matches(json: reply.body)
    let records = list.items.compactMap(\.object).compactMap { fields -> ServerRecord? in
      guard let id = address.id(of: fields), let segment = id.scalarText else { return nil }
      return ServerRecord(
        segment: segment, serverID: id, fields: fields, json: (hasSecret ? fields.redacted(by: scrubber) : fields).data)
    }
    return Page(records: records, count: list.count, hints: list.layout.hints(header: reply.header))
  }

  private func record(in reply: Reply, to request: Request) throws -> Page {
    try JSONScanner(of: reply.json, subject: "reply")
    let json = try? JSON(parsing: reply.json)
    let segment = address.segment ?? ""
    // A record with a name such as `cart` may be an empty list itself.
    let isMissing =
      conventions.isPostgREST
      ? json == .list([])
      : (Int(segment) != nil || JSON.text(segment).isRandomID) && json?.object.flatMap(wrappedList) == []
    if isMissing {
      throw repository.pipeline.reportedError(in: reply, to: request) ?? BreedError.noRow(at: request.url)
    }
    if conventions.isPostgREST, let count = json?.list?.count, count > 1 {
      throw BreedError(
        .invalidRequest,
        "\(count) rows have this \"\(address.idKey)\", and a write would change them all. Pass an idKey that is unique, or filter by the rest of the key in the path."
      )
    }
    let found = recordObject(in: json)
    if found.flatMap(address.id) == nil, let error = repository.pipeline.reportedError(in: reply, to: request) {
      throw error
    }
    guard let fields = found else {
      throw BreedError(.malformedFeed, "What \(request.url.serverName ?? "the server") sent is not one record.")
    }
    let stored = hidingCredentials(in: fields).data
    let id = address.id(of: fields)
    let own = id?.text.flatMap { $0.isSameID(as: segment) ? $0 : nil } ?? segment
    return Page(records: [ServerRecord(segment: own, serverID: id, fields: fields, json: stored)])
  }

  /// The object that is the record, in the reply to a read of its own URL.
  private func recordObject(in json: JSON?) -> RecordFields? {
    let objects = WriteReply.objects(in: json)
    guard let top = objects.first else { return nil }
    // Flask-AppBuilder gives a record under `result`, beside its id and the names of its columns.
    if top["show_columns"]?.list != nil, let fields = top["result"]?.object {
      return fields.merging(top.filter { $0.key == "id" }) { own, _ in own }
    }
    if let own = wrappedList(in: top)?.first?.object, isOwn(own) { return own }
    let isWrapper = top.allSatisfy { $1.object != nil || WriteReply.isAcknowledgement(key: $0) }
    // An object beside a record's own id and values is another record, such as its owner.
    if !isWrapper, address.id(of: top) != nil { return top }
    if let own = objects.first(where: isOwn) { return own }
    guard isWrapper, address.id(of: top) == nil else { return top }
    // A record such as `me` has another id than the end of its URL, or none.
    let inner = objects.dropFirst().filter { address.id(of: $0) != nil }
    return inner.count == 1 ? inner[0] : (conventions.wrapper.flatMap { top[$0] } ?? top["data"])?.object ?? top
  }

  private func isOwn(_ object: RecordFields) -> Bool {
    address.segment?.isSameID(as: address.id(of: object)?.scalarText) == true
  }

  /// Some servers answer for an id as for a query: with a list of that record, or an empty one, in an envelope. A record
  /// with no id may have a list too, so an envelope has to report a success or have its list under `data`. It also has
  /// to count its list, or have no other values.
  private func wrappedList(in top: RecordFields) -> [JSON]? {
    let lists = top.values.compactMap(\.list)
    guard address.id(of: top) == nil, lists.count == 1, lists[0].count <= 1,
      top.values.allSatisfy({ $0.object?.isEmpty != false }),
      top["status"] == .text("success") || top["success"] == .flag(true) || top["data"]?.list != nil,
      top["count"] == .number(String(lists[0].count))
        || top.allSatisfy({ $1.list != nil || WriteReply.isAcknowledgement(key: $0) })
    else { return nil }
    return lists[0]
  }
}

extension RecordFields {
  fileprivate func redacted(by scrubber: SecretScrubber) -> RecordFields {
    func redact(_ value: JSON, under key: String) -> JSON {
      switch value {
      case .text(let text): .text(scrubber.redact(content: text, under: key))
      case .list(let items): .list(items.map { redact($0, under: key) })
      case .object(let members): .object(members.redacted(by: scrubber))
      case .null, .flag, .number: value
      }
    }
    return Dictionary(uniqueKeysWithValues: map { ($0, redact($1, under: $0)) })
  }
}

extension Reply {
  /// The error for a web page that came in place of JSON. After a redirect, it is most likely the page for signing in.
  var webPageError: BreedError? {
    guard isWebPage else { return nil }
    let server = url?.serverName ?? "The server"
    guard redirects.isEmpty, !hadUnseenRedirect else {
      return .signInPage("\(server) redirected to a web page, which may ask for a sign-in.", httpStatus: status)
    }
    return BreedError(
      code: .httpStatus, reason: .serverError, message: "\(server) answered with a web page, and not with JSON.",
      httpStatus: status, isRetryable: true)
  }
}

extension BreedError {
  /// Some servers, such as PostgREST, answer with an empty list for a record that is gone, or that the person may not touch.
  static func noRow(at url: URL) -> BreedError {
    BreedError(
      code: .httpStatus, reason: .notFound,
      message: "\(url.serverName ?? "The server") has no such record, or does not allow the person to use it.",
      httpStatus: 404)
  }
}
