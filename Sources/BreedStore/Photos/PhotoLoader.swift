import BreedSupport

/// Says what is particular to photos, and leaves the rest to the reply store.
struct PhotoLoader: Sendable {
  let replies: ReplyStore
  let removals: RemovalCounter
  let clock: WallClock
  let timeout: Duration
  /// Never sent with a photo, but a photo's link may repeat them.
  let feedSecrets: Secrets

  func load(_ url: URL) async throws -> Data {
    try await replies.load(resource(at: url), since: removals.mark).body
  }

  /// Loads the photo and waits for any revalidation. Returns why the photo is not in the cache, if it is not.
  func prefetch(_ url: URL, since mark: RemovalMark) async throws -> BreedError? {
    guard !mark.isOvertaken else { return .cleared }
    do {
      let photo = try await replies.load(resource(at: url), since: mark)
      return try await (photo.revalidation?.value ?? photo).storageError
    } catch let error as BreedError {
      return error
    }
  }

  func cached(_ url: URL) async -> Data? {
    await replies.stored(url.storageKey)?.body
  }

  func resource(at url: URL) -> Resource {
    // Whatever went wrong, an old photo is better than none. It is not retried, as a list would ask again anyway.
    Resource(
      key: url.storageKey, isPhoto: true, defaultLifetime: 86_400, staleWait: .seconds(1), allowsStale: { _ in true },
      request: {
        Request(
          secrets: Secrets(in: url, apiKey: nil).alsoHiding(feedSecrets), accept: "image/*", sizeLimit: .photo,
          retry: .off, deadline: clock.deadline(timeout, for: "The photo"))
      }, check: Self.check)
  }

  @Sendable private static func check(_ reply: Reply) throws {
    let server = reply.url?.serverName ?? "the server"
    guard ImageFormat.isImage(reply.body) else { throw BreedError(.noPhoto, "What \(server) sent is not an image.") }
    // The connection has checked a stated length. One that counts packed bytes says nothing of the unpacked ones.
    let isLengthChecked = reply.header("Content-Length") != nil && reply.header("Content-Encoding") == nil
    guard isLengthChecked || ImageEnd.isReached(in: reply.body) else { throw BreedError.connectionLost(to: server) }
  }
}
