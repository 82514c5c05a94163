import WebGroundwork

/// Gets a feed from a server or a file, page by page, and decodes it, all under one deadline.
package struct FeedReader: Sendable {
  private let format: BreedFeed.Format
  private let pipeline: RequestPipeline
  private let request: Request
  private let decoder: FeedDecoder
  /// The cached content, if it was read in this format. ``DataLossGuard`` checks a reply that would remove it.
  private let stored: FeedContent?

  /// A feed that is the same as `stored` will not be decoded again.
  package init(_ request: Request, format: BreedFeed.Format, stored: FeedContent?, pipeline: RequestPipeline) {
    self.request = request
    self.format = format
    self.pipeline = pipeline
    self.stored = stored?.version.format == format ? stored : nil
    decoder = FeedDecoder(format: format)
  }

  /// - Throws: A `BreedError`, or `CancellationError`.
  package func read() async throws -> FeedContent {
    do {
      return request.url.isFileURL ? try await readFile() : try await download()
    } catch let error as BreedError {
      let needsKey = error.reason == .unauthorized && !request.credentials.hasCredentials
      throw error.reworded { request.credentials.redact($0) + (needsKey ? " The feed may need an API key." : "") }
    }
  }

  /// The cached content, unless another decoder version produced it. That has to be decoded again even if the feed is
  /// unchanged.
  private var reusable: FeedContent? { stored?.version.isCurrent(for: format) == true ? stored : nil }

  private func readFile() async throws -> FeedContent {
    let bytes = try await contentsOfFile()
    let digest = String(Digest.of(bytes), radix: 16)
    if let reusable, reusable.version.digest == digest { return reusable }
    var feed = FeedPages(start: request.url, paging: format.paging)
    _ = try feed.add(await decode(bytes, base: nil, pagesBefore: 0), reply: nil)
    return try await join(feed, digest: digest, validators: nil)
  }

  private func download() async throws -> FeedContent {
    let feed = FeedPages(start: request.url, paging: format.paging)
    var request = request
    request.validators = reusable?.version.validators
    var reply = try await pipeline.send(request)
    // The first page may be the same while the feed has grown a second.
    let mayHaveGrown = feed.isPaged(reply) || (reply.totalCount ?? 0) > (reusable?.breeds.count ?? 0)
    if reply.isNotModified, mayHaveGrown {
      request.validators = nil
      reply = try await pipeline.send(request)
    }
    let digest = reply.digest(after: 0)
    let hasSameBody = !feed.isPaged(reply) && reusable?.version.digest == String(digest, radix: 16)
    guard reply.isNotModified || hasSameBody, var content = reusable else {
      return try await readPages(from: reply, to: request, digest: digest, with: feed)
    }
    content.version.validators = Validators(of: reply, to: request)
    return content
  }

  private func readPages(from first: Reply, to request: Request, digest: UInt64, with feed: FeedPages) async throws
    -> FeedContent
  {
    var feed = feed
    var request = request
    var reply = first
    var digest = digest
    request.validators = nil
    while true {
      var page = try await decode(reply.body, base: reply.linkBase, pagesBefore: feed.pages.count)
      if page.isLines, !reply.hasKnownEnd { page.doubt = "its JSON Lines may be cut off" }
      guard let next = try feed.add(page, reply: reply) else { break }
      request.url = request.credentials.addingQueryCredentials(to: next)
      request.sizeLimit.remaining -= reply.body.count
      do {
        reply = try await pipeline.send(request)
      } catch let error as BreedError where feed.isPastTheEnd(after: error) {
        feed.end()
        break
      } catch let error as BreedError {
        throw feed.explaining(error)
      }
      digest = reply.digest(after: digest)
    }
    // The first page's validators do not cover the later pages, nor what is missing from it.
    let isWhole = feed.pages.count == 1 && !feed.isPaged(first) && feed.pages[0].doubt == nil
    let validators = isWhole ? Validators(of: first, to: request) : nil
    return try await join(feed, digest: String(digest, radix: 16), validators: validators)
  }

  private func decode(_ bytes: Data, base: URL?, pagesBefore: Int) async throws -> FeedPage {
    do {
      return try await request.deadline.enforce {
        try await offload { try decoder.decodePage(bytes, base: base, unless: $0) }
      }
    } catch let error as BreedError where pagesBefore > 0 {
      throw error.reworded { "Page \(pagesBefore + 1): \($0)" }
    }
  }

  private func join(_ feed: FeedPages, digest: String, validators: Validators?) async throws -> FeedContent {
    let pagingWarning = try feed.finish()
    let pages = feed.pages
    return try await offload { _ in
      let credentials = request.credentials
      let redacted = credentials.scrubber.removed(from: pages)
      var content = try decoder.join(redacted ?? pages)
      if let pagingWarning { content.warnings.append(pagingWarning) }
      content.hasUnreadPages = pagingWarning != nil
      content.warnings = content.warnings.map(credentials.redact)
      // With another key, the same bytes would give different breeds. So a redacted feed never counts as unchanged.
      content.version =
        redacted == nil
        ? FeedVersion(digest: digest, format: format, validators: validators)
        : FeedVersion(digest: UUID().uuidString, format: format)
      content.version.envelope = DataLossGuard.digests(of: pages[0], credentials: credentials)
      guard let stored else { return content }
      try DataLossGuard.check(content, pages: pages, against: stored, credentials: credentials)
      DataLossGuard.keepDoubtfulBreeds(of: stored, in: &content, pages: pages, credentials: credentials)
      return content
    }
  }

  /// URLSession on Linux cannot read a file. Reading stops at the limit, since the file may be a pipe or a device.
  private func contentsOfFile() async throws -> Data {
    let file = request.url
    pipeline.report(.request, of: request, url: file) { _ in "Reading \(file.path)" }
    return try await request.deadline.enforce {
      try await offload { _ in
        let data: Data
        do {
          data = try FileHandle(forReadingFrom: file).read(upToCount: SizeLimit.feed.remaining + 1) ?? Data()
        } catch {
          throw BreedError(.unreadableFile, "Could not read \(file.path): \(SystemError(behind: error)).")
        }
        guard data.count <= SizeLimit.feed.remaining else { throw SizeLimit.feed.error }
        return data
      }
    }
  }
}

extension Reply {
  fileprivate var totalCount: Int? { PagingHints(nil, header: header).total?.value }

  /// False if the body ended only because the connection closed.
  fileprivate var hasKnownEnd: Bool { header("Content-Length") != nil || header("Transfer-Encoding") != nil }

  /// The URL that answered, without the query, which may hold a key.
  package var linkBase: URL? {
    var parts = url.flatMap {
      URLComponents(url: Credentials(in: $0, apiKey: nil).requestURL, resolvingAgainstBaseURL: true)
    }
    parts?.query = nil
    return parts?.url
  }

  /// A digest of everything that the breeds and warnings depend on: the body, its links' base, the total and the end.
  fileprivate func digest(after earlier: UInt64) -> UInt64 {
    Digest.of(body, seed: earlier ^ Digest.of("\(linkBase?.absoluteString ?? "") \(totalCount ?? 0) \(hasKnownEnd)"))
  }
}
