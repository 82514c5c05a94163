import Observation
import WebGroundwork

/// What an app's screens show of one feed: its state, the list's rows, the favourites, and the models of its photos and
/// its other JSON.
///
/// ```swift
/// let library = BreedLibrary(repository)
/// await library.run()
/// ```
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor @Observable
public final class BreedLibrary: ObservedModel, RepositoryObserver {
  /// Where the breeds come from. Use it for the app's other requests.
  public let repository: BreedRepository
  /// The person's favourites.
  public let favorites: Favorites
  /// What is known of the feed.
  public var state: BreedState {
    noteUseOfFeed()
    return feedState
  }
  /// What the list shows. Bind a search field to its text.
  public var query: BreedCatalog.Query = BreedCatalog.Query()

  let registry = ModelRegistry()
  let activity = QueueActivity()
  let recordQueue: RecordQueue
  private(set) var reachability: Reachability.State
  let photoContext: PhotoContext
  private let loop: ReloadLoop
  private let maxAge: Duration
  private var feedState: BreedState = .idle
  /// The sample feed is on a stranger's server, so an app with its own backend syncs it only once it has read it.
  @ObservationIgnored private var isFeedUsed: Bool
  @ObservationIgnored private var hasSkippedSync: Bool = false
  /// The state's catalogue as of the last change to its breeds. Reading ``state`` would redraw the list at every sync.
  private var catalog: BreedCatalog?
  @ObservationIgnored private var isRecheckingLogin: Bool = false
  /// The result of the last query, since a view reads ``breeds`` each time that it is drawn.
  @ObservationIgnored private var cachedResult: (query: BreedCatalog.Query, breeds: [Breed])?

  /// Creates a library. It reads the person's own data, and nothing else until ``run()``.
  /// - Parameters:
  ///   - repository: Where the breeds come from.
  ///   - favorites: By default the account's own, which are kept in the world's `userData`.
  ///   - maxAge: How old the cache may be before it counts as stale.
  public init(_ repository: BreedRepository, favorites: Favorites? = nil, maxAge: Duration = .seconds(3600)) {
    self.repository = repository
    self.favorites = favorites ?? Favorites(store: repository.accountData.store, owner: repository.accountData)
    self.maxAge = maxAge
    isFeedUsed = !repository.hasSampleFeedBesideBackend
    photoContext = PhotoContext(repository)
    loop = ReloadLoop(clock: repository.clock)
    reachability = repository.reachability
    recordQueue = RecordQueue(repository, activity: activity, registry: registry)
    self.favorites.source = repository.source
    repository.add(self)
    repository.add(registry)
    if repository.isFeedOff { updateState() }
  }

  deinit {
    Task { @MainActor [registry] in registry.releaseAll() }
  }

  /// The list's rows: the breeds that match ``query``.
  public var breeds: [Breed] {
    noteUseOfFeed()
    // Read even if the result is cached, or the view would not be redrawn when the breeds change.
    let catalog = catalog
    if let cachedResult, cachedResult.query == query { return cachedResult.breeds }
    let breeds = catalog?.breeds(matching: query) ?? []
    cachedResult = (query, breeds)
    return breeds
  }

  /// The favourites in the order in which they were chosen, as the feed has them now, or else as it last had them.
  public var favoriteBreeds: [Breed] {
    noteUseOfFeed()
    return favorites.breeds(asIn: catalog)
  }

  /// For the root view's `.task`: shows the cache at once, and syncs if it is stale. Until it is cancelled, it retries a
  /// sync that has failed, and sends the changes to records.
  public func run() async {
    async let _: Void = recordQueue.runner.run()
    await loop.run { [self] trigger in
      // The cache may be fresh though a refresh has failed.
      await sync(ifOlderThan: trigger == .resume && feedState.error != nil ? .zero : maxAge)
    }
  }

  /// For pull to refresh: syncs the feed, and makes every running model load again. When it returns, ``state`` is current,
  /// and so are the running values and lists.
  ///
  /// SwiftUI may cancel a `.refreshable` when its view is redrawn. This then returns at once, and the work continues.
  public func refresh() async {
    reloadUserData()
    photoContext.forgetFailures()
    let loads = reload(.refresh) { _ in true }
    let done = Promise<Void>()
    Task {
      let error = await sync(ifOlderThan: nil)
      loop.scheduleRetry(after: error)
      for load in loads { try? await load.value }
      // A successful reply ends its origin's pause, so these models need not wait for the rest of it.
      for load in reload(.resume, where: { error == nil && $0.lastError?.reason == .rateLimited }) {
        try? await load.value
      }
      done.resolve(.success(()))
    }
    try? await done.value
  }

  /// For a return to the foreground, or to the network: syncs the feed if it is stale, and makes each running model load
  /// again if it is stale or has failed. It sends nothing during a rate limit.
  public func refreshIfStale() async {
    reloadUserData()
    for model in registry.models where model.loop.isRunning {
      if let source = (model as? BreedPhoto)?.source { photoContext.forgetFailure(of: source) }
      model.loop.reloadIfStale()
    }
    let error = await sync(ifOlderThan: maxAge)
    if !Task.isCancelled { loop.scheduleRetry(after: error) }
  }

  /// The task is queued on the main actor before the call that caused the change returns there.
  package nonisolated func repositoryChanged(_ change: RepositoryChange) {
    Task { @MainActor in handle(change) }
  }

  /// Another process may have changed it, and the network or the login may be back.
  private func reloadUserData() {
    favorites.reload()
    activity.note()
    for queue in queues { queue.runner.scheduleReload() }
    recordQueue.loop.reload(.resume)
  }

  /// Returns a promise of each load that a pull to refresh waits for.
  private func reload(_ trigger: ReloadLoop.Trigger, where isWanted: (ReloadLoop) -> Bool) -> [Promise<Void>] {
    registry.models.filter { isWanted($0.loop) }.compactMap { model in
      let load = model.loop.reloadAndWait(trigger)
      return model.delaysRefresh ? load : nil
    }
  }

  private func noteUseOfFeed() {
    guard !exchange(&isFeedUsed, with: true), hasSkippedSync else { return }
    Task { loop.scheduleRetry(after: await sync(ifOlderThan: maxAge)) }
  }

  private func sync(ifOlderThan maximumAge: Duration?) async -> BreedError? {
    // The repository may have its state already, and would then announce no change until the sync's.
    updateState()
    hasSkippedSync = !isFeedUsed
    guard isFeedUsed else { return nil }
    let result = try? await repository.sync(ifOlderThan: maximumAge)
    updateState()
    return result?.error
  }

  /// Takes the state that the repository has now, since a change may be handled after a later one has happened.
  private func updateState() {
    let neededSignIn = reachability.needsSignIn
    reachability = repository.reachability
    if neededSignIn, !reachability.needsSignIn { recheckLogin() }
    let latest = repository.latestState
    guard latest != feedState else { return }
    if latest.catalog?.breeds != catalog?.breeds || latest.catalog?.isSeed != catalog?.isSeed {
      if let new = latest.catalog {
        favorites.follow(new)
        updatePhotoLinks(from: catalog, to: new)
        Task.detached(priority: .utility) { new.prepare() }
      }
      cachedResult = nil
      catalog = latest.catalog
    }
    feedState = latest
  }

  /// A request has succeeded, so the login may work again, or that request needed none. The models that had no login
  /// find out which. A renewal of the token during their loads may succeed too, and must not repeat them forever.
  private func recheckLogin() {
    guard !exchange(&isRecheckingLogin, with: true) else { return }
    let loads = reload(.resume) { !$0.isLoading && $0.lastError?.needsSignIn == true }
    Task {
      for load in loads { try? await load.value }
      isRecheckingLogin = false
    }
  }

  private func handle(_ change: RepositoryChange) {
    updateState()
    if case .cleared(let reloads) = change {
      loop.interrupt()
      if reloads { loop.reload(.resume) }
      favorites.reload()
      try? recordQueue.reloadNow()
    }
    photoContext.handle(change)
  }
}
