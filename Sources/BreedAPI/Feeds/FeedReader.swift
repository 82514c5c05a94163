import BreedSupport

/// What identifies one edition of a feed, and lets the next read skip it.
package struct FeedVersion: Sendable, Equatable {
  package var digest: String
  /// The version of the decoder that read it.
  package var decoder: Int
  package var validators: Validators

  package init(digest: String, decoder: Int, validators: Validators) {
    self.digest = digest
    self.decoder = decoder
    self.validators = validators
  }

  /// Whether this release would read the same bytes in the same way.
  package var isCurrent: Bool { decoder == FeedDecoder.version }

  /// Whether both stand for the same breeds in the same order.
  package func hasSameContent(as other: FeedVersion?) -> Bool {
    digest == other?.digest && decoder == other?.decoder
  }
}

/// One edition of a feed: its usable breeds in its order, and what had to be left out.
package struct FeedContent: Sendable {
  package var breeds: [Breed]
  package var warnings: [String]
  package var version: FeedVersion

  package init(breeds: [Breed], warnings: [String], version: FeedVersion? = nil) {
    self.breeds = breeds
    self.warnings = warnings
    self.version = version ?? FeedVersion(digest: "", decoder: FeedDecoder.version, validators: Validators())
  }
}

/// Gets a feed from a server or a file, page by page, and decodes it, all under one deadline.
package struct FeedReader: Sendable {
  static let sizeLimit: SizeLimit = SizeLimit(subject: "feed", mebibytes: 64)

  private let pipeline: RequestPipeline
  private let request: RequestPipeline.Request
  private let hasAPIKey: Bool

  package init(_ feed: BreedFeed, in urls: URLSet, pipeline: RequestPipeline, retry: RetryPolicy, deadline: Deadline) {
    self.pipeline = pipeline
    hasAPIKey = feed.apiKey != nil
    request = RequestPipeline.Request(
      url: feed.url(in: urls), apiKey: feed.apiKey, accept: "application/json", sizeLimit: Self.sizeLimit, retry: retry,
      deadline: deadline)
  }

  /// Returns the feed. What is the same as in `known` is not decoded again.
  /// - Throws: A `BreedError`, or `CancellationError`.
  package func read(known: FeedContent?) async throws -> FeedContent {
    do {
      // What another decoder made of the feed is no use, even if the server would say that nothing has changed.
      var content = try await load(known: known?.version.isCurrent == true ? known : nil)
      content.warnings = content.warnings.map(request.secrets.redact)
      return content
    } catch let error as BreedError {
      throw error.reworded { request.secrets.redact($0) + advice(on: error) }
    }
  }

  private func load(known: FeedContent?) async throws -> FeedContent {
    if request.url.isFileURL { return try await decode([try await readFile()], known: known) }
    var request = request
    request.validators = known?.version.validators ?? Validators()
    let reply = try await pipeline.send(request)
    guard reply.isNotModified || !Pager.isPaged(reply) else {
      // The first page's validators say nothing of the later ones, so none are kept.
      return try await decode(try await pages(startingWith: reply), known: known)
    }
    var content: FeedContent
    if reply.isNotModified, let known {
      content = known
    } else {
      content = try await decode([reply.body], known: known)
    }
    let validators = reply.validators(updating: request.validators)
    let holdsSecret = [validators.etag, validators.lastModified].contains { $0.map(request.secrets.redact) != $0 }
    content.version.validators = holdsSecret ? Validators() : validators
    return content
  }

  private func pages(startingWith first: Reply) async throws -> [Data] {
    var pager = Pager(url: request.url)
    var request = request
    var reply = first
    while let next = try pager.add(reply) {
      request.url = next
      request.sizeLimit = pager.limit
      reply = try await pipeline.send(request)
    }
    return pager.pages
  }

  private func decode(_ pages: [Data], known: FeedContent?) async throws -> FeedContent {
    try await request.deadline.enforce {
      try await offload { _ in
        let digest = pages.reduce(0) { seed, page in page.withUnsafeBytes { Digest.of($0, seed: seed) } }
        let version = FeedVersion(
          digest: String(digest, radix: 16), decoder: FeedDecoder.version, validators: Validators())
        var content =
          try known.flatMap { version.hasSameContent(as: $0.version) ? $0 : nil } ?? FeedDecoder.decode(pages)
        content.version = version
        return content
      }
    }
  }

  /// URLSession on Linux cannot read a file. Reading stops at the limit, since the file may be a pipe or a device.
  private func readFile() async throws -> Data {
    let path = request.url.path
    pipeline.report(.request, of: request, url: request.url) { _ in "Reading \(path)" }
    return try await request.deadline.enforce {
      try await offload { cancellation in
        func failure() -> BreedError { BreedError(.unreadableFile, "Could not read \(path): \(SystemError()).") }
        guard let file = fopen(path, "rb") else { throw failure() }
        defer { fclose(file) }
        var data = Data(capacity: min(fileLength(file), Self.sizeLimit.remaining))
        var buffer = [UInt8](repeating: 0, count: 1 << 16)
        while case let count = fread(&buffer, 1, buffer.count, file), count > 0 {
          try cancellation.check()
          guard data.count + count <= Self.sizeLimit.remaining else { throw Self.sizeLimit.error }
          data.append(buffer, count: count)
        }
        guard ferror(file) == 0 else { throw failure() }
        return data
      }
    }
  }

  private func advice(on error: BreedError) -> String {
    guard error.reason == .unauthorized else { return "" }
    if hasAPIKey { return " The API key was refused." }
    return request.secrets.areInURL ? " The credentials in the URL were refused." : " The feed may need an API key."
  }
}
