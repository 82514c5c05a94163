import WebGroundwork

/// The mechanism behind every `run()`: it calls the model's load, and calls it again on a trigger or after a retryable
/// failure. It runs only while some caller is waiting in ``run(_:)`` or ``loadOnce(_:_:)``.
@MainActor
final class ReloadLoop {
  /// Why a load is wanted. Triggers that arrive during a load are merged into the highest.
  enum Trigger: Comparable {
    /// Continue with what is unfinished, as after a failure.
    case resume
    /// Load what a write has made stale.
    case written
    /// Load whatever is stale.
    case ifStale
    /// User-initiated, so JSON is revalidated even if it is fresh.
    case refresh
  }

  /// Returns its failure, if it has one. Once its task is cancelled, it must return promptly.
  typealias Load = @MainActor (Trigger) async -> BreedError?

  private struct Waiter {
    let promise = Promise<Void>()
    /// The number of the first load that counts for it.
    let load: Int
    let outlastsRetries: Bool
  }

  private static let firstBackOff: Duration = .seconds(1)
  private static let longestBackOff: Duration = .seconds(60)
  /// The least time between two loads that writes have caused.
  private static let invalidationInterval: Duration = .seconds(1)

  /// The failure of the last load.
  private(set) var lastError: BreedError?
  /// Called when the model's content may have changed.
  var onChange: (@MainActor () -> Void)?
  /// Called once the loop, and so its model, has been deallocated.
  var onDeallocation: (@MainActor @Sendable () -> Void)?
  /// Spaces the loads that writes cause. That is real time, so that a screen sees every write on a clock that is stopped.
  var invalidationClock: any Clock<Duration> = ContinuousClock()

  private let clock: WallClock
  /// Nil while no caller is waiting. It holds the model, which holds this loop.
  private var load: Load?
  private var callerCount: Int = 0
  /// How many loads have begun.
  private var loadCount: Int = 0
  private var task: Task<Void, Never>?
  private(set) var isLoading: Bool = false
  private var pendingTrigger: Trigger?
  /// Whether a write has come since the last load began.
  private var isInvalidated: Bool = false
  /// Set while it is too soon for a write to cause another load.
  private var invalidationPause: Task<Void, any Error>?
  private var backOff: Duration = firstBackOff
  private var retryTimer: Task<Void, any Error>?
  private var wakeUp: Promise<Void>?
  private var waiters: [Waiter] = []

  init(clock: WallClock) {
    self.clock = clock
  }

  deinit {
    if let onDeallocation { Task { @MainActor in onDeallocation() } }
  }

  var isRunning: Bool { callerCount > 0 }

  /// Keeps loading until the task is cancelled. Any number of views may run one model at the same time.
  func run(_ load: @escaping Load) async {
    await keepRunning(load, trigger: .ifStale, until: Promise())
  }

  /// Returns when a load that began after this call has ended. If the task is cancelled, it returns at once, and the load
  /// continues only if the model is also being run.
  func loadOnce(_ trigger: Trigger, _ load: @escaping Load) async {
    guard !Task.isCancelled else { return reload(trigger) }
    // Whatever was stale when a load began is that load's business.
    let done = addWaiter(joinsLoad: trigger == .ifStale && isLoading, outlastsRetries: false)
    await keepRunning(load, trigger: trigger, until: done)
  }

  /// If no caller is left, waits for the load that was cancelled to return.
  func waitIfStopping() async {
    if !isRunning { await task?.value }
  }

  /// Loads again now, or after the current load. It does nothing unless the loop is running.
  func reload(_ trigger: Trigger) {
    guard isRunning else { return }
    pendingTrigger = max(pendingTrigger ?? trigger, trigger)
    wakeUp?.resolve(.success(()))
  }

  /// Calls ``reload(_:)``, and returns a promise of the end of that load. Returns nil if the loop is not running.
  func reloadAndWait(_ trigger: Trigger) -> Promise<Void>? {
    reload(trigger)
    return isRunning ? addWaiter(joinsLoad: false, outlastsRetries: false) : nil
  }

  /// Loads again if what the model shows is stale or failed. A load in progress already takes care of that.
  func reloadIfStale() {
    if !isLoading { reload(.ifStale) }
  }

  /// Loads again after a write. A run of writes causes at most one load a second, and one after the last write.
  func invalidate() {
    guard isRunning else { return }
    isInvalidated = true
    wakeUp?.resolve(.success(()))
  }

  /// Returns a promise that is resolved when the model has loaded what the writes so far have changed, or has failed with
  /// no retry to come, or has stopped. Returns nil if the loop is not running.
  func waitForWrites() -> Promise<Void>? {
    guard isRunning else { return nil }
    if !isLoading { invalidate() }
    return addWaiter(joinsLoad: !isInvalidated, outlastsRetries: true)
  }

  /// Cancels the current load, whose result is out of date, and starts another.
  func restart(_ trigger: Trigger) {
    guard isRunning else { return }
    reload(trigger)
    startTask()
  }

  /// Cancels the current load and any retry, and waits for the next trigger.
  func interrupt() {
    pendingTrigger = nil
    isInvalidated = false
    isLoading = false
    invalidationPause.take()?.cancel()
    scheduleRetry(after: nil)
    for waiter in exchange(&waiters, with: []) { waiter.promise.resolve(.success(())) }
    if isRunning { startTask() } else { task?.cancel() }
    onChange?()
  }

  /// Records how a load ended, and loads again after a wait if that may help.
  func scheduleRetry(after error: BreedError?) {
    lastError = error
    retryTimer.take()?.cancel()
    guard let error, error.isRetryable, isRunning else {
      backOff = Self.firstBackOff
      return
    }
    // The wait counts from now, so a test that sees the error can advance its clock at once.
    let wait = min(max(backOff, error.retryAfter ?? .zero), RateLimits.longestPause)
    let retryTime = clock.deadline(wait, for: "The retry")
    backOff = min(backOff * 2, Self.longestBackOff)
    retryTimer = Task {
      try await retryTime.sleep()
      try Task.checkCancellation()
      reload(.resume)
    }
  }

  private func addWaiter(joinsLoad: Bool, outlastsRetries: Bool) -> Promise<Void> {
    let waiter = Waiter(load: loadCount + (joinsLoad ? 0 : 1), outlastsRetries: outlastsRetries)
    waiters.append(waiter)
    return waiter.promise
  }

  private func keepRunning(_ load: @escaping Load, trigger: Trigger, until end: Promise<Void>) async {
    guard !Task.isCancelled else { return }
    self.load = load
    callerCount += 1
    if trigger == .ifStale { reloadIfStale() } else { reload(trigger) }
    if callerCount == 1 { startTask() }
    try? await end.value
    callerCount -= 1
    guard callerCount == 0 else { return }
    interrupt()
    self.load = nil
  }

  private func startTask() {
    guard let load else { return }
    let previous = task
    previous?.cancel()
    task = Task {
      // Two loads of one model never overlap.
      await previous?.value
      await repeatLoads(load)
    }
  }

  private func repeatLoads(_ load: Load) async {
    while !Task.isCancelled {
      guard let trigger = takeTrigger() else {
        let promise = Promise<Void>()
        wakeUp = promise
        try? await promise.value
        continue
      }
      retryTimer.take()?.cancel()
      loadCount += 1
      isLoading = true
      let error = await load(trigger)
      onChange?()
      guard !Task.isCancelled else { return }
      isLoading = false
      scheduleRetry(after: error)
      waiters.removeAll { waiter in
        guard waiter.load <= loadCount, !waiter.outlastsRetries || error?.isRetryable != true else { return false }
        waiter.promise.resolve(.success(()))
        return true
      }
    }
  }

  /// Returns the trigger of the next load, if one is due.
  private func takeTrigger() -> Trigger? {
    let trigger = pendingTrigger.take()
    guard isInvalidated, trigger != nil || invalidationPause == nil else { return trigger }
    isInvalidated = false
    invalidationPause?.cancel()
    invalidationPause = Task { [invalidationClock] in
      try await invalidationClock.sleep(for: Self.invalidationInterval)
      try Task.checkCancellation()
      invalidationPause = nil
      wakeUp?.resolve(.success(()))
    }
    return max(trigger ?? .written, .written)
  }
}
