/// What a model shows of one URL's JSON, and whether that has to be loaded again. A value has one slot, and a paged list
/// has one for each page.
@MainActor
final class JSONSlot<Content: Decodable & Sendable> {
  private(set) var shown: BreedRepository.Fetched<Content>?
  private(set) var isStale: Bool = false
  private(set) var error: BreedError?
  /// The highest trigger since the last successful load; nil if there has been none.
  private var trigger: ReloadLoop.Trigger? = .ifStale
  private var wasWrittenTo: Bool = false
  private let request: JSONRequest

  init(_ request: JSONRequest) {
    self.request = request
  }

  var needsLoad: Bool { trigger != nil }

  /// Whether a write has come since the last successful load, in this launch or an earlier one.
  var isInvalidated: Bool { needsLoad && (wasWrittenTo || shown?.isInvalidated == true) }

  func receive(_ new: ReloadLoop.Trigger) {
    guard new != .resume else { return }
    trigger = max(trigger ?? new, new)
  }

  func invalidate() {
    receive(.ifStale)
    wasWrittenTo = true
    isStale = shown != nil
  }

  /// Shows the cached JSON. If that is fresh, it ends the need to load, unless the trigger was a refresh.
  func loadFromCache() async {
    guard needsLoad, await showCached(), trigger != .refresh else { return }
    endLoad()
  }

  /// Returns whether the cache has fresh JSON. Stale JSON replaces nothing, since what is shown may be newer.
  @discardableResult
  func showCached() async -> Bool {
    guard error?.hidesStaleData != true else { return false }
    let cached = try? await request.read(Content.self, maxAge: request.maxAge).cached()
    guard !Task.isCancelled else { return false }
    let isFresh = cached?.isStale == false
    if isFresh || shown == nil { shown = cached }
    isStale = shown != nil && !isFresh
    return isFresh
  }

  func download() async {
    do {
      let fetched = try await request.read(Content.self, maxAge: trigger == .refresh ? .zero : request.maxAge)
        .download()
      guard !Task.isCancelled else { return }
      shown = fetched
      isStale = fetched.isStale
      endLoad()
    } catch let failure as BreedError where !Task.isCancelled {
      if failure.hidesStaleData { shown = nil }
      isStale = shown != nil
      error = failure
    } catch {
      // The load was cancelled, and the next one will see the same trigger.
    }
  }

  private func endLoad() {
    trigger = nil
    wasWrittenTo = false
    error = nil
  }
}

/// The arguments with which a model reads JSON.
struct JSONRequest: Sendable {
  /// The part that tells models apart. A decoder cannot be compared, so only its presence counts.
  struct Key: Hashable {
    let modelType: ObjectIdentifier
    let path: String
    let query: [String: String]
    let maxAge: Duration?
    let hasDecoder: Bool
  }

  let repository: BreedRepository
  let path: String
  var query: [String: String]
  let maxAge: Duration?
  let decoder: JSONDecoder?

  func key(for modelType: AnyClass) -> Key {
    Key(modelType: ObjectIdentifier(modelType), path: path, query: query, maxAge: maxAge, hasDecoder: decoder != nil)
  }

  func isInvalidated(byWriteTo endpoint: Endpoint) -> Bool { repository.endpoint(at: path)?.overlaps(endpoint) == true }

  fileprivate func read<Content>(_ type: Content.Type, maxAge: Duration?) throws(BreedError) -> JSONRead<Content> {
    try repository.read(type, at: path, query: query, maxAge: maxAge, decoder: decoder)
  }
}
