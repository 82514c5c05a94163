import Observation

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary {
  /// The JSON of one endpoint, for the view that shows it.
  @MainActor @Observable
  public final class Value<Content: Decodable & Sendable>: ObservedModel, ScreenModel {
    /// The decoded JSON. It stays during a reload or a failure, and becomes `nil` if the server refuses the request with
    /// anything but a 401, on a sign-out and when the cache is removed.
    public private(set) var value: Content?
    /// Why the last load failed, if it did.
    public private(set) var error: BreedError?
    /// Whether a request is in flight.
    public private(set) var isLoading: Bool = false
    /// Whether the server may have newer data than ``value``.
    public private(set) var isStale: Bool = false

    let loop: ReloadLoop
    private let request: JSONRequest
    /// Nil if the path named an unsent record when the model was made.
    private let endpoint: Endpoint?
    @ObservationIgnored private var slot: Slot<Content>
    /// The JSON of ``value``. The content need not be `Equatable`, so this decides whether views are redrawn.
    @ObservationIgnored private var json: Data?

    fileprivate init(_ request: JSONRequest) {
      self.request = request
      endpoint = request.endpoint
      slot = request.slot()
      loop = ReloadLoop(clock: request.repository.clock)
    }

    /// For the view's `.task`: shows the cached value at once, and keeps it current until the task is cancelled.
    ///
    /// It loads again after a write that invalidates it, after a retryable failure, and on a refresh of the library.
    public func run() async {
      await loop.run(load)
    }

    /// Asks the server even if the value is fresh, and returns when that has succeeded or failed.
    public func refresh() async {
      await loop.loadOnce(.refresh, load)
    }

    var byteCount: Int { slot.shown?.body.count ?? 0 }

    var isInvalidated: Bool { slot.isInvalidated }

    func handle(_ change: RepositoryChange) {
      switch change {
      case .invalidated(let written) where (endpoint ?? request.endpoint)?.overlaps(written) == true:
        slot.invalidate()
        loop.invalidate()
      case .cleared:
        slot = request.slot()
        loop.interrupt()
      case .state, .invalidated, .removedPhotos:
        return
      }
      publish()
    }

    private func load(_ trigger: ReloadLoop.Trigger) async -> BreedError? {
      slot.receive(trigger)
      await slot.loadFromCache()
      publish()
      guard slot.needsLoad, !Task.isCancelled else { return nil }
      isLoading = true
      await slot.download()
      isLoading = false
      publish()
      if error == nil, slot.isInvalidated { loop.invalidate() }
      return error
    }

    private func publish() {
      if slot.shown?.body != json { value = slot.shown?.value }
      json = slot.shown?.body
      isStale = slot.isStale
      error = slot.error
    }
  }

  /// Returns the model of an endpoint's JSON. The same arguments give the same model.
  ///
  /// ```swift
  /// let hearts = library.value([Heart].self, at: "favourites", query: ["sub_id": name])
  /// await hearts.run()
  /// ```
  /// - Parameters:
  ///   - type: What to decode.
  ///   - path: A link, which is resolved against the backend's URL.
  ///   - query: Items to add to it. They are escaped.
  ///   - maxAge: How long a reply is fresh after it arrived. By default, as long as the server said, if it did.
  ///   - decoder: By default, that of the repository's options. A model keeps the decoder with which it was created.
  /// - Returns: A model that sends nothing until it is run.
  public func value<Content: Decodable & Sendable>(
    _ type: Content.Type, at path: BreedRepository.Path, query: [String: String] = [:], maxAge: Duration? = nil,
    decoder: JSONDecoder? = nil
  ) -> Value<Content> {
    let request = JSONRequest(repository: repository, path: path, query: query, maxAge: maxAge, decoder: decoder)
    return registry.model(for: request.key(for: Value<Content>.self)) { Value(request) }
  }
}
