import WebGroundwork

/// One read of a whole list of records. The cache holds it as one reply, so its pages are never of different ages.
package struct RecordListing: Sendable {
  package struct Record: Sendable {
    package let id: String
    package let fields: [String: JSON]

    package init(id: String, fields: [String: JSON]) {
      self.id = id
      self.fields = fields
    }
  }

  fileprivate struct Stored: Codable {
    var records: [[String: JSON]] = []
    var problem: String?
  }

  package static let countLimit: Int = 10_000
  package static let tooLarge: BreedError = BreedError(.tooLarge, "The list has more than the limit of 10,000 records.")

  package let records: [Record]
  /// Why the server may have records that are not here.
  package let error: BreedError?

  fileprivate init(_ json: Data, of list: RecordListAddress) throws {
    let stored = try JSONDecoder().decode(Stored.self, from: json)
    records = stored.records.compactMap { fields in list.id(of: fields).map { Record(id: $0, fields: fields) } }
    error = stored.problem.map { BreedError(.malformedFeed, $0) }
  }
}

/// Reads every page of a list of records, and returns them as one reply.
private struct RecordListReader: Sendable {
  /// How often a list that changes between its pages is read.
  private static let readLimit: Int = 3

  let list: RecordListAddress
  let backend: Backend
  let pipeline: RequestPipeline

  func read(_ request: Request) async throws -> Reply {
    for _ in 0..<Self.readLimit {
      if let reply = try await readOnce(request) { return reply }
    }
    throw BreedError(.malformedFeed, "The list kept changing while its pages were being read.", isRetryable: true)
  }

  /// Returns nil if the total has changed, since a deletion between two pages skips a record.
  private func readOnce(_ original: Request) async throws -> Reply? {
    var request = original
    // The first page's validators do not cover the others.
    request.validators = nil
    var pager = Pager(start: list.url, paging: list.paging, guessing: .ifAnnounced)
    var (listing, ids, totals) = (RecordListing.Stored(), Set<String>(), Set<Int>())
    var first: Reply?
    while let url = pager.next {
      request.url = backend.credentials.forRequest(to: url).requestURL
      request.deadline = request.deadline.restarted()
      let reply: Reply
      do {
        reply = try await pipeline.send(request)
      } catch let error as BreedError where error.reason == .notFound && first != nil {
        pager.end()
        break
      }
      first = first ?? reply
      request.sizeLimit.remaining -= reply.body.count
      let page = try await offload { _ in try self.page(in: reply, at: url) }
      let hints = page.layout.hints(header: reply.header)
      if let total = hints.total?.value, totals.insert(total).inserted, totals.count > 1 { return nil }
      let records = page.items.compactMap { $0.object.flatMap { fields in list.id(of: fields).map { ($0, fields) } } }
      let new = records.filter { ids.insert($0.0).inserted }
      listing.records += new.map(\.1)
      if records.count < page.count {
        listing.problem = "A record was left out, as it has no \"\(list.idKey)\". Name its id with `idKey:`."
      }
      guard max(ids.count, totals.first ?? 0) <= RecordListing.countLimit else { throw RecordListing.tooLarge }
      let newCount = new.isEmpty ? 0 : new.count + page.count - records.count
      try pager.add(count: page.count, newCount: newCount, hints: hints, base: reply.url)
    }
    listing.problem = listing.problem ?? pager.shortfall?.message
    first?.body = try JSONEncoder().encode(listing)
    return first
  }

  private func page(in reply: Reply, at url: URL) throws(BreedError) -> ListPage<JSON> {
    // The records keep the server's keys, whatever the app's decoder would make of them.
    var coding = backend.coding
    coding.decoder = nil
    return try ListPage(reply.json, at: url, itemsAt: list.itemsAt, coding: coding, isNew: true)
  }
}

extension BreedRepository {
  /// Begins a load of a whole list. `convert` runs off the main actor.
  package nonisolated func loader<Value>(
    of list: RecordListAddress, maxAge: Duration?, retries: Bool, convert: @escaping @Sendable (RecordListing) -> Value
  ) -> ReplyLoader<Value> {
    let resource = Resource(
      key: "\(list.cacheKey) \(backend.account.scope)", owner: backend.owner, policy: .json, generation: generation,
      lastWrite: cacheStore.invalidations.count, maxAge: maxAge?.bounded.timeInterval, variant: "\(retries)")
    let reader = RecordListReader(list: list, backend: backend, pipeline: pipeline)
    return ReplyLoader(resource: resource, downloader: downloader) { json, _ in
      convert(try RecordListing(json, of: list))
    } transfer: { [backend, downloader, options] resource, check in
      let request = backend.request(for: list.url, retry: retries ? options.retry : .off, since: resource.generation)
      return try await downloader.download(resource, with: request, by: reader.read, check: check)
    }
  }

  /// When the cached read of `list` began, and when the oldest of any list with the same records did.
  package nonisolated func cachedReads(of list: RecordListAddress) async throws -> (own: Date?, oldest: Date?) {
    let dates = try await requestDates(ofListsLike: list)
    return (dates["\(list.cacheKey) \(backend.account.scope)"], dates.values.min())
  }

  /// Removes the cached lists with the same records as `list` whose read began before `date`.
  package nonisolated func removeCachedReads(of list: RecordListAddress, before date: Date) async throws {
    let dates = try await requestDates(ofListsLike: list)
    try await cacheStore.removeReplies(dates.filter { $0.value < date }.map(\.key), since: generation)
  }

  /// When each cached read of a list with the same records began, by its key.
  private nonisolated func requestDates(ofListsLike list: RecordListAddress) async throws -> [String: Date] {
    try await cacheStore.requestDates(ofKeysStartingWith: "list \(list.itemKey) ", scope: backend.account.scope)
  }
}
