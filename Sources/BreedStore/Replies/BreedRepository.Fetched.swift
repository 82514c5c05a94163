extension BreedRepository {
  /// A decoded reply, with its headers and whether it is current.
  public struct Fetched<Value: Sendable>: Sendable {
    /// The decoded JSON.
    public let value: Value
    /// Whether the server may have newer data: the value has expired or been invalidated, and was not revalidated.
    public let isStale: Bool
    /// The failure that caused a stale value to be returned, if there was one.
    public internal(set) var error: BreedError?
    private let load: FinishedLoad
    /// Why it is not in the cache, if it should be and is not.
    var storageError: BreedError?

    init(_ value: Value, from reply: StoredReply, of resource: Resource, isStale: Bool) {
      self.value = value
      load = FinishedLoad(reply: reply, resource: resource)
      self.isStale = isStale
    }

    var reply: StoredReply { load.reply }
    var resource: Resource { load.resource }
    package var body: Data { reply.body }
    package var endpoint: Endpoint { reply.endpoint }
    /// On the system's clock.
    package var requestedAt: Date { reply.requestedAt }
    /// On the world's clock.
    package var receivedAt: Date { reply.receivedAt }
    /// By lowercase name.
    package var headers: [String: String] { reply.headers.fields }
    /// For a page of a list that was redirected, the URL that answered, without its query.
    package var location: URL? { reply.headers.location }
    package var isInvalidated: Bool { reply.isInvalidated }

    /// Returns a header of the reply, whatever the case of its name. Cookies, credentials and the headers of the
    /// connection are not kept.
    public func header(_ name: String) -> String? { headers[name.lowercased()] }
  }
}

/// This is a class so that copying a `Fetched` is cheap, since a list's row copies its photo in every frame.
private final class FinishedLoad: Sendable {
  let reply: StoredReply
  let resource: Resource

  init(reply: StoredReply, resource: Resource) {
    self.reply = reply
    self.resource = resource
  }
}
