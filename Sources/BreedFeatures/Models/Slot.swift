/// What a model shows of one reply, and whether that has to be loaded again. A photo and a value have one slot each,
/// and a paged list has one for each page.
@MainActor
final class Slot<Content: Sendable> {
  typealias Fetched = BreedRepository.Fetched<Content>

  private(set) var shown: Fetched? { didSet { requestedAt = shown?.requestedAt } }
  /// When the reply in ``shown`` was requested. The date is stored separately because a long list compares it for every
  /// page, and copying each reply would be slow.
  private(set) var requestedAt: Date?
  private(set) var isStale: Bool = false
  private(set) var error: BreedError?
  /// Whether the last failure means that the reply must not be shown, even if the cache could not remove it.
  private(set) var isGone: Bool = false
  /// The highest trigger since the last successful load began; nil if there has been none.
  private var trigger: ReloadLoop.Trigger? = .ifStale
  private var wasWrittenTo: Bool = false
  /// Begins a load. Its argument says whether to ask the server even for a fresh reply.
  private let makeLoader: (_ revalidates: Bool) throws -> ReplyLoader<Content>

  init(showing shown: Fetched? = nil, _ makeLoader: @escaping (_ revalidates: Bool) throws -> ReplyLoader<Content>) {
    self.shown = shown
    requestedAt = shown?.requestedAt
    self.makeLoader = makeLoader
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

  /// Shows the cached reply. If the reply is fresh, the slot needs no download, unless the trigger was a refresh.
  func loadFromCache() async {
    guard needsLoad, await showCached(), trigger != .refresh else { return }
    trigger = nil
    wasWrittenTo = false
    error = nil
  }

  /// Returns whether the cache has a fresh reply. A stale one replaces nothing, since what is shown may be newer.
  @discardableResult
  func showCached() async -> Bool {
    guard !isGone else { return false }
    let cached = try? await makeLoader(false).cached()
    guard !Task.isCancelled else { return false }
    let isFresh = cached?.isStale == false
    if isFresh || shown == nil { shown = cached }
    isStale = shown != nil && !isFresh
    return isFresh
  }

  /// Downloads the reply. A write during the download does not cancel it: the reply is then shown as stale, and the
  /// slot still needs a load.
  func download() async {
    var loader: ReplyLoader<Content>?
    do {
      loader = try makeLoader(trigger == .refresh)
      guard let fetched = try await loader?.download(), !Task.isCancelled else { return }
      shown = fetched
      isStale = fetched.isStale
      isGone = false
      error = nil
      wasWrittenTo = isStale
      trigger = isStale ? .ifStale : nil
    } catch let failure as BreedError where !Task.isCancelled {
      if loader?.isGone(after: failure) == true {
        isGone = true
        shown = nil
        trigger = nil
      }
      isStale = shown != nil
      error = failure
    } catch {
      // The load was cancelled, and the next one will see the same trigger.
    }
  }
}
