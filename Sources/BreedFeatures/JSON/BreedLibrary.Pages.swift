import Observation

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary {
  /// A list that the server sends a page at a time, for the view that shows it.
  @MainActor @Observable
  public final class Pages<Item: Decodable & Identifiable & Sendable>: ObservedModel, ScreenModel {
    /// How often one load may request a page, for a list that keeps changing while it is read. A refresh does so once.
    private static var readLimit: Int { 3 }

    /// The items of the pages loaded so far, without repeats. They stay during a reload or a failure.
    public private(set) var items: [Item] = []
    /// False once the last page has come.
    public private(set) var hasMore: Bool = true
    /// Why some page could not be loaded, an item was left out, or the list ended short of its stated total.
    public private(set) var error: BreedError?
    /// Whether a request is in flight.
    public private(set) var isLoading: Bool = false

    let loop: ReloadLoop
    /// The request for the first page.
    private let request: JSONRequest
    /// Nil if the path named an unsent record when the model was made.
    private let endpoint: Endpoint?
    @ObservationIgnored private var chain: PageChain<Item>

    fileprivate init(_ request: JSONRequest) {
      self.request = request
      endpoint = request.endpoint
      chain = PageChain(request)
      loop = ReloadLoop(clock: request.repository.clock)
    }

    /// For the view's `.task`: shows the cached first page at once, and keeps the pages that it shows current until the
    /// task is cancelled.
    ///
    /// It loads again after a write that invalidates it, after a retryable failure, and on a refresh of the library.
    public func run() async {
      await loop.run(load)
    }

    /// Asks the server for the pages that are shown, even if they are fresh, and returns when that has succeeded or failed.
    public func refresh() async {
      await loop.loadOnce(.refresh, load)
    }

    /// Loads the next page that has anything new, if there is one, and returns when that has succeeded or failed.
    ///
    /// While a page is missing, because it is loading or has failed, this asks for that page and no further one.
    public func loadMore() async {
      guard let page = chain.nextSlot() else { return }
      page.receive(.ifStale)
      // The loop may be waiting for the server's reply to an earlier page.
      await page.loadFromCache()
      publish()
      await loop.loadOnce(.resume, load)
    }

    var byteCount: Int { chain.byteCount }

    var isInvalidated: Bool { chain.slots.contains(where: \.isInvalidated) }

    func handle(_ change: RepositoryChange) {
      switch change {
      case .invalidated(let written) where (endpoint ?? request.endpoint)?.overlaps(written) == true:
        for page in chain.slots { page.invalidate() }
        loop.invalidate()
      case .cleared:
        chain = PageChain(request)
        items = []
        publish()
        loop.interrupt()
      case .state, .invalidated, .removedPhotos:
        break
      }
    }

    private func load(_ trigger: ReloadLoop.Trigger) async -> BreedError? {
      for page in chain.slots { page.receive(trigger) }
      for page in chain.slots where page.needsLoad { await page.loadFromCache() }
      publish()
      defer { isLoading = false }
      var reads: [ObjectIdentifier: (slot: AnyObject, count: Int)] = [:]
      // After a write, a page waits for the loop, which spaces such loads.
      func isDue(_ page: Slot<ListPage<Item>>) -> Bool {
        guard page.needsLoad, let count = reads[ObjectIdentifier(page)]?.count else { return page.needsLoad }
        return trigger != .refresh && count < Self.readLimit && !page.isInvalidated
      }
      while !Task.isCancelled, let page = chain.slots.first(where: isDue) {
        reads[ObjectIdentifier(page), default: (page, 0)].count += 1
        if page.shown == nil { await page.loadFromCache() }
        if page.needsLoad {
          isLoading = true
          await page.download()
        }
        publish()
        if page.error != nil, page === chain.failedSlot { return error }
      }
      // If the list changed during a refresh, the loop reads the pages again that came before the change.
      if isInvalidated || (trigger == .refresh && chain.slots.contains(where: \.needsLoad)) { loop.invalidate() }
      return nil
    }

    private func publish() {
      let new = chain.join()
      chain.reloadOutdatedPages()
      if new.replaces { items = new.items } else if !new.items.isEmpty { items += new.items }
      hasMore = chain.hasMore
      error = chain.error
    }
  }

  /// Returns the model of a list that comes in pages. The same arguments give the same model.
  ///
  /// The items may be a bare list or in an envelope. The next page is the one that a `Link` header or the envelope links
  /// to, or else the next value of the query item `offset` or `page`.
  ///
  /// ```swift
  /// let gallery = library.pages(of: CatImage.self, at: "images/search", query: query, maxAge: day)
  /// await gallery.run()
  /// ```
  /// - Parameters:
  ///   - type: What to decode each item into.
  ///   - path: A link, which is resolved against the backend's URL.
  ///   - query: Items to add to it. They are escaped.
  ///   - itemsAt: The keys that lead to the items, joined by dots, if the envelope has several lists.
  ///   - paging: How to ask for the next page, if it is not in one of those ways.
  ///   - firstPage: The number to send with the first request. By default it has none.
  ///   - maxAge: How long a page is fresh after it arrived. By default, as long as the server said, if it did.
  ///   - decoder: By default, that of the repository's options. A model keeps the decoder with which it was created.
  /// - Returns: A model that sends nothing until it is run.
  public func pages<Item: Decodable & Identifiable & Sendable>(
    of type: Item.Type, at path: BreedRepository.Path, query: [String: String] = [:], itemsAt: String? = nil,
    paging: BreedFeed.Format.Paging? = nil, firstPage: Int? = nil, maxAge: Duration? = nil, decoder: JSONDecoder? = nil
  ) -> Pages<Item> {
    var request = JSONRequest(
      repository: repository, path: path, query: query, maxAge: maxAge, decoder: decoder, itemsAt: itemsAt,
      paging: paging)
    if let firstPage { request.query[(paging?.rule).numberName] = String(firstPage) }
    return registry.model(for: request.key(for: Pages<Item>.self)) { Pages(request) }
  }
}
