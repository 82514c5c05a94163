import BreedSupport

/// Gets a feed from a server or a file, page by page, and decodes it, all under one deadline.
package struct FeedReader: Sendable {
  private let format: BreedFeed.Format
  private let pipeline: RequestPipeline
  private let request: Request
  private let known: FeedContent?
  private let decoder: FeedDecoder

  /// A feed that is the same as `known` will not be decoded again.
  package init(_ request: Request, format: BreedFeed.Format, known: FeedContent?, pipeline: RequestPipeline) {
    self.request = request
    self.format = format
    self.pipeline = pipeline
    // What another decoder or format made of the feed is no use, even if the server would say that it is unchanged.
    self.known = known?.version.isCurrent(for: format) == true ? known : nil
    decoder = FeedDecoder(format: format, secrets: request.secrets, known: self.known)
  }

  /// - Throws: A `BreedError`, or `CancellationError`.
  package func read() async throws -> FeedContent {
    do {
      var content = request.url.isFileURL ? try await readFile() : try await download()
      content.warnings = content.warnings.map(request.secrets.redact)
      return content
    } catch let error as BreedError {
      let needsKey = error.reason == .unauthorized && !request.secrets.hasCredentials
      throw error.reworded { request.secrets.redact($0) + (needsKey ? " The feed may need an API key." : "") }
    }
  }

  private func readFile() async throws -> FeedContent {
    let bytes = try await contentsOfFile()
    let digest = Digest.of(bytes)
    if let unchanged = known(ifDigestIs: digest) { return unchanged }
    var page = try await decode(bytes)
    if let next = page.hints?.next {
      page.warnings.append(
        "The file is one page of a longer feed: its \"\(next.key)\" names a next page, which was not read.")
    }
    return try await join([page], digest: digest)
  }

  private func download() async throws -> FeedContent {
    var request = request
    request.validators = known?.version.validators
    var reply = try await pipeline.send(request)
    // The first page may be the same while the feed has grown a second.
    if reply.isNotModified, Pager.isPaged(reply) { reply = try await pipeline.send(self.request) }
    let digest = Digest.of(reply.body)
    let unchanged = reply.isNotModified ? known : Pager.isPaged(reply) ? nil : known(ifDigestIs: digest)
    guard var content = unchanged else { return try await readPages(startingWith: reply, digest: digest) }
    content.version.validators = Validators(of: reply, to: request)
    return content
  }

  private func readPages(startingWith first: Reply, digest: UInt64) async throws -> FeedContent {
    var pager = Pager(start: request.url)
    var request = request
    var reply = first
    var digest = digest
    while true {
      let page = try await decode(reply.body, pagesBefore: pager.pages.count)
      guard let next = try pager.add(page, from: request.url, reply: reply) else { break }
      request.url = request.secrets.addingQueryCredentials(to: next)
      request.sizeLimit.remaining -= reply.body.count
      reply = try await pipeline.send(request)
      digest = Digest.of(reply.body, seed: digest)
    }
    var content = try await join(pager.pages, digest: digest)
    // The first page's validators say nothing of the later ones.
    if pager.pages.count == 1, !Pager.isPaged(first) {
      content.version.validators = Validators(of: first, to: request)
    }
    return content
  }

  private func known(ifDigestIs digest: UInt64) -> FeedContent? {
    known.flatMap { $0.version.digest == String(digest, radix: 16) ? $0 : nil }
  }

  private func decode(_ bytes: Data, pagesBefore: Int = 0) async throws -> FeedPage {
    do {
      return try await request.deadline.enforce { try await offload { try decoder.decodePage(bytes, unless: $0) } }
    } catch let error as BreedError where pagesBefore > 0 {
      throw error.reworded { "Page \(pagesBefore + 1): \($0)" }
    }
  }

  private func join(_ pages: [FeedPage], digest: UInt64) async throws -> FeedContent {
    var content = try await offload { _ in try decoder.join(pages) }
    content.version = FeedVersion(digest: String(digest, radix: 16), format: format)
    return content
  }

  /// URLSession on Linux cannot read a file. Reading stops at the limit, since the file may be a pipe or a device.
  private func contentsOfFile() async throws -> Data {
    let path = request.url.path
    pipeline.report(.request, of: request, url: request.url) { _ in "Reading \(path)" }
    return try await request.deadline.enforce {
      try await offload { cancellation in
        func failure() -> BreedError { BreedError(.unreadableFile, "Could not read \(path): \(SystemError()).") }
        guard let file = fopen(path, "rb") else { throw failure() }
        defer { fclose(file) }
        var data = Data(capacity: min(fileLength(file), SizeLimit.feed.remaining))
        var buffer = [UInt8](repeating: 0, count: 1 << 16)
        while case let count = fread(&buffer, 1, buffer.count, file), count > 0 {
          try cancellation.check()
          guard data.count + count <= SizeLimit.feed.remaining else { throw SizeLimit.feed.error }
          data.append(buffer, count: count)
        }
        guard ferror(file) == 0 else { throw failure() }
        return data
      }
    }
  }
}
