import WebGroundwork

/// The mechanism behind every model's `run()`: it calls the model's load, and calls it again on a trigger or after a
/// retryable failure. It runs only while some caller is waiting in ``run(_:)`` or ``loadOnce(_:_:)``.
@MainActor
final class ReloadLoop {
  /// Why a load is wanted. Triggers that arrive during a load are merged into the highest.
  enum Trigger: Comparable {
    /// Continue with what is unfinished, as after a failure.
    case resume
    /// Load whatever is stale.
    case ifStale
    /// User-initiated, so JSON is revalidated even if it is fresh.
    case refresh
  }

  /// Returns its failure, if it has one. Once its task is cancelled, it must return promptly.
  typealias Load = @MainActor (Trigger) async -> BreedError?

  private static let firstBackOff: Duration = .seconds(1)
  private static let longestBackOff: Duration = .seconds(60)

  /// The failure of the last load.
  private(set) var lastError: BreedError?
  /// Called once the loop, and so its model, has been deallocated.
  var onDeallocation: (@MainActor @Sendable () -> Void)?

  private let clock: WallClock
  /// Nil while no caller is waiting. It holds the model, which holds this loop.
  private var load: Load?
  private var callerCount: Int = 0
  private var task: Task<Void, Never>?
  private var isLoading: Bool = false
  private var pendingTrigger: Trigger?
  private var wakeUp: Promise<Void>?
  /// The callers of ``loadOnce(_:_:)`` whose load has not ended yet.
  private var waiters: [Promise<Void>] = []
  private var completion: Promise<Void>?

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
    let done = Promise<Void>()
    waiters.append(done)
    await keepRunning(load, trigger: trigger, until: done)
  }

  /// Loads again now, or after the current load. It does nothing unless the loop is running.
  func reload(_ trigger: Trigger) {
    guard isRunning else { return }
    pendingTrigger = max(pendingTrigger ?? trigger, trigger)
    wakeUp?.resolve(.success(()))
  }

  /// Loads again if what the model shows is stale or failed. A load in progress already takes care of that.
  func reloadIfStale() {
    if !isLoading { reload(.ifStale) }
  }

  /// Calls ``reloadIfStale()``, and returns a promise that is resolved when a load has ended with no retry to come, or the
  /// loop has stopped. Returns nil if the loop is not running.
  func reloadUntilDone() -> Promise<Void>? {
    guard isRunning else { return nil }
    completion = completion ?? Promise()
    reloadIfStale()
    return completion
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
    lastError = nil
    isLoading = false
    for waiter in exchange(&waiters, with: []) { waiter.resolve(.success(())) }
    completion.take()?.resolve(.success(()))
    if isRunning { startTask() } else { task?.cancel() }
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
    var backOff = Self.firstBackOff
    while !Task.isCancelled {
      guard let trigger = pendingTrigger.take() else {
        await waitForTrigger()
        continue
      }
      let served = waiters
      isLoading = true
      let error = await load(trigger)
      guard !Task.isCancelled else { return }
      isLoading = false
      lastError = error
      waiters.removeFirst(served.count)
      for waiter in served { waiter.resolve(.success(())) }
      guard let error, error.isRetryable else {
        backOff = Self.firstBackOff
        completion.take()?.resolve(.success(()))
        continue
      }
      // The wait counts from now, so a test that sees the error can advance its clock at once.
      let retryTime = clock.deadline(error.retryAfter.flatMap { $0 > .zero ? $0 : nil } ?? backOff, for: "The retry")
      backOff = min(backOff * 2, Self.longestBackOff)
      let timer = Task {
        try await retryTime.sleep()
        try Task.checkCancellation()
        reload(.resume)
      }
      await waitForTrigger()
      timer.cancel()
    }
  }

  private func waitForTrigger() async {
    guard pendingTrigger == nil else { return }
    let promise = Promise<Void>()
    wakeUp = promise
    try? await promise.value
  }
}
