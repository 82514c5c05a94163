import BreedSupport

/// Gets a feed's bytes from a server or a file: validators, retries and pages, all under one deadline.
package struct FeedFetcher: Sendable {
  private let client: any APIClient
  private let secrets: Secrets
  private let retry: RetryPolicy
  private let timeout: Duration
  private let stopwatch: Stopwatch
  private let log: ActivityLog

  package init(
    url: URL, apiKey: String?, client: any APIClient, retry: RetryPolicy, timeout: Duration, stopwatch: Stopwatch,
    log: ActivityLog
  ) {
    self.client = client
    secrets = Secrets(in: url, apiKey: apiKey)
    self.retry = retry
    self.timeout = timeout
    self.stopwatch = stopwatch
    self.log = log
  }

  /// Returns the feed, which is decoded only if it differs from `known`. Throws a `BreedError` or `CancellationError`.
  package func fetch(known: FeedVersion?) async throws -> FetchedFeed {
    // Validators from another decoder would keep rows that this one reads differently.
    let usable = known.flatMap { $0.decoder == FeedDecoder.version && !$0.validators.isEmpty ? $0 : nil }
    do {
      let (pages, validators) = try await stopwatch.run(until: timeout, subject: "The feed") {
        let url = secrets.requestURL
        guard url.isFileURL else { return try await download(validators: usable?.validators) }
        log.note("Reading \(url.path)")
        return ([try await FeedFile.read(url)], Validators())
      }
      var version = FeedVersion(digest: usable?.digest ?? "", decoder: FeedDecoder.version, validators: validators)
      guard let pages else { return FetchedFeed(version: version, content: nil) }
      version.digest = Digest.of(pages)
      if version.hasSameContent(as: known) { return FetchedFeed(version: version, content: nil) }
      return FetchedFeed(version: version, content: try FeedDecoder.decode(pages, conceal: secrets.conceal))
    } catch let error as BreedError {
      throw error.reworded(secrets.conceal)
    }
  }

  /// Returns no pages if the server says that the feed is unchanged.
  private func download(validators: Validators?) async throws -> (pages: [Data]?, validators: Validators) {
    let (body, response) = try await get(secrets.requestURL, validators: validators, limit: .feed)
    guard response.statusCode != 304 else { return (nil, storable(Validators(response, previous: validators))) }
    guard Pager.isPaged(response) else { return ([body], storable(Validators(response, previous: nil))) }
    var pager = Pager(url: secrets.requestURL)
    var next = try pager.add(body, response)
    while let url = next {
      let (body, response) = try await get(url, validators: nil, limit: pager.limit)
      next = try pager.add(body, response)
    }
    // The first page's validators say nothing of the later ones.
    return (pager.pages, Validators())
  }

  private func storable(_ validators: Validators) -> Validators {
    [validators.etag, validators.lastModified].allSatisfy { $0.map(secrets.conceal) == $0 } ? validators : Validators()
  }

  private func get(_ url: URL, validators: Validators?, limit: SizeLimit) async throws -> (Data, HTTPURLResponse) {
    var request = try secrets.request(for: url)
    validators?.add(to: &request)
    var attempt = 1
    while true {
      do {
        let (body, response) = try await log.load(request, with: client, within: limit, conceal: secrets.conceal)
        if response.isSuccess || response.statusCode == 304 && validators != nil { return (body, response) }
        let error = BreedError(response: response, body: body, now: stopwatch.now(), conceal: secrets.conceal)
        throw [401, 403].contains(response.statusCode) ? error.reworded { "\($0) \(secrets.adviceOnRefusal)" } : error
      } catch let error as BreedError {
        try await wait(afterAttempt: attempt, error: error)
        attempt += 1
      }
    }
  }

  /// Returns when it is time for the next attempt, or throws `error` if there is to be none.
  private func wait(afterAttempt attempt: Int, error: BreedError) async throws {
    func giveUp(comeBackIn delay: Duration?) -> BreedError {
      guard let delay, error.isRetryable else { return error }
      var error = error.reworded {
        "\($0) Try again in \(Duration.seconds(max(delay.bounded.timeInterval.rounded(.up), 1)).inWords)."
      }
      error.retryAfter = delay
      return error
    }
    guard let delay = retry.delay(afterAttempt: attempt, error: error) else {
      throw giveUp(comeBackIn: error.retryAfter)
    }
    let end = stopwatch.elapsed() + delay
    guard end < timeout else { throw giveUp(comeBackIn: delay) }
    log.note("Retrying in \(delay.inWords) (attempt \(attempt + 1) of \(retry.attempts))")
    try await stopwatch.sleepUntil(end)
  }
}
