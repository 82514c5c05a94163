import TestSupport

@testable import BreedFeatures

/// One run of the model test: a person with two windows, another device and a server, all driven by one seed.
///
/// Only one thing happens at a time. What has to overlap a request is done while the server holds that request, so a seed
/// always gives the same run.
@available(iOS 17, macOS 14, *) @MainActor final class ModelRun {
  enum Setting {
    /// The server draws its habits, and any request may be lost.
    case misbehaving
    /// The server has no habit, only replies to writes are lost, and the other device creates nothing.
    case lostRepliesOnly
  }

  private static let stepCount = 70

  let setting: Setting
  let hasOtherDevice: Bool
  let oracle: ModelOracle
  let frames: ModelFrames
  var random: SeededGenerator
  var errors = ModelErrors()
  var isOffline = false
  /// Whether the network and the server have stopped failing, at the end of the run.
  private(set) var isCalm = false
  /// The writes that have timed out, and when each takes effect.
  var lateWrites: [(time: Int, write: ModelOracle.Write)] = []
  private(set) var windows: [ModelWindow] = []
  /// In seconds.
  private(set) var time = 0
  /// The flushes and refreshes that have not returned, outermost first.
  private(set) var calls: [(name: String, task: Task<Void, Never>)] = []
  private var heldRequest: Task<Stubs.Reply, any Error>?
  private var number = 0
  private var needsLaunch = false
  private let (stubs, clock) = (Stubs(), ManualClock())
  private let folder: Folder

  init(seed: Int, _ setting: Setting) throws {
    var random = SeededGenerator(seed: seed)
    let habits = ModelServer.Habit.allCases.filter { _ in setting == .misbehaving && random.below(3) == 0 }
    oracle = ModelOracle(ModelServer(habits: Set(habits), using: &random))
    frames = ModelFrames(oracle)
    folder = try Folder()
    hasOtherDevice = setting == .misbehaving || !seed.isMultiple(of: 3)
    self.setting = setting
    self.random = random
    oracle.note("habits: \(habits.map { "\($0)" }.joined(separator: ", ")); lag \(oracle.server.lag)")
    stubs.on(.any).reply(.computed { [weak self] in try await self?.hold($0) ?? .status(500) })
  }

  func run() async throws {
    for kind in [.cats, .cats] + Array(repeating: ModelServer.Kind.notes, count: random.below(12)) {
      createElsewhere(kind, at: -1000)
    }
    launch()
    for list in windows[0].lists where random.below(5) > 0 { await refresh(list) }
    for _ in 0..<Self.stepCount where oracle.faults.isEmpty {
      if needsLaunch { launch() }
      try await step()
      try draw()
    }
    if oracle.faults.isEmpty { try await end() }
    for window in windows { window.hide() }
  }

  /// A number that no earlier call has returned, with as many digits as the others.
  func nextNumber() -> Int {
    number += 1
    return 100 + number
  }

  func draw() throws {
    guard !needsLaunch else { return }
    for window in windows { try window.draw() }
    errors.count(in: windows[0].library.changes, by: oracle)
  }

  /// Does something else while the server holds a request. Returns false if the app has stopped waiting for the reply.
  func overlap() async throws -> Bool {
    guard !isCalm, !needsLaunch, calls.count == 1, random.below(6) == 0 else { return true }
    oracle.note("meanwhile {")
    defer { oracle.note("}") }
    for _ in 0...random.below(3) {
      switch random.below(20) {
      case 0..<6: try act()
      case 6..<10: actElsewhere()
      case 10..<15: await refresh(random.pick(random.pick(windows).lists))
      case 15..<18: await flush(random.pick(windows))
      case 18:
        oracle.note("quit")
        needsLaunch = true
        calls[0].task.cancel()
        return false
      default:
        try await signOut()
        return true
      }
      try draw()
    }
    return true
  }

  /// A sign-out cancels a request, and what was begun while the server held it still has to end before the next step.
  private func hold(_ request: Stubs.Request) async throws -> Stubs.Reply {
    let task = Task { try await answer(request) }
    if calls.count == 1 { heldRequest = task }
    return try await task.value
  }

  private func step() async throws {
    switch random.below(100) {
    case 0..<38: try act()
    case 38..<52: actElsewhere()
    case 52..<72: await flush(random.pick(windows))
    case 72..<82: await refresh(random.pick(random.pick(windows).lists))
    case 82..<93: wait(random.pick([1, 5, 11, 11, 30, 61, 61, 700]))
    case 93..<97:
      isOffline = !isOffline && random.below(2) == 0
      oracle.note(isOffline ? "offline" : "online")
    case 97..<99: needsLaunch = true
    default: try await signOut()
    }
  }

  private func launch() {
    oracle.note("launch")
    for window in windows { window.hide() }
    // A sign-out removes what the store knows of recent writes, so it could not recognise a read that lags behind them.
    if windows.first.map({ (try? $0.library.repository.accountData.requireOpen()) == nil }) == true {
      wait(oracle.server.lag)
      oracle.noteSignOut()
      frames.forgetAll()
    }
    windows = ["A", "B"].map {
      ModelWindow($0, world: .test(stubs: stubs, clock: clock, cache: .directory(folder.url)), frames: frames)
    }
    needsLaunch = false
  }

  private func signOut() async throws {
    oracle.note("sign out")
    needsLaunch = true
    for window in windows { window.hide() }
    try await windows[0].library.repository.signOut()
  }

  private func wait(_ seconds: Int) {
    for (due, write) in lateWrites.sorted(by: { $0.time < $1.time }) where due <= time + seconds {
      oracle.note("late: \(write.method) of subject \(write.subject)")
      if oracle.server.refusal(of: write.method, to: write.target, fields: write.fields) == nil {
        commit(write, at: due)
      }
    }
    time += seconds
    lateWrites.removeAll { $0.time <= time }
    clock.advance(by: .seconds(seconds))
    oracle.note("time \(time)")
  }

  private func flush(_ window: ModelWindow) async {
    await call("flush \(window.name)") { await window.library.flush() }
  }

  private func refresh(_ list: ModelWindow.List) async {
    await call("refresh \(list.name)") {
      await list.model.refresh()
      await list.model.loop.waitIfStopping()
    }
  }

  private func call(_ name: String, _ body: @escaping @MainActor () async -> Void) async {
    // It would wait for the call whose request the server holds.
    guard !needsLaunch, !calls.contains(where: { $0.name == name }) else { return }
    oracle.note(name)
    let task = Task { await body() }
    calls.append((name, task))
    await task.value
    if calls.count == 1, case .failure(let error)? = await heldRequest.take()?.result {
      oracle.require(false, "A call has thrown: \(error)")
    }
    calls.removeLast()
  }

  // MARK: The end

  private func end() async throws {
    (isCalm, isOffline) = (true, false)
    if needsLaunch { launch() }
    for _ in 0..<8 where oracle.faults.isEmpty {
      try await settle()
      let changes = windows[0].library.changes
      oracle.checkEnd(left: changes)
      checkErrorsAreShown(of: changes)
      guard changes.contains(where: { $0.error != nil }) else { break }
      while let change = windows[0].library.changes.first(where: { $0.error != nil }) {
        let isCurable = [.conflict, .unconfirmed].contains(change.error?.reason) && random.below(3) > 0
        try isCurable ? retry(change, in: windows[0]) : discard(change, in: windows[0])
        try draw()
      }
    }
    oracle.require(windows[0].library.changes.isEmpty, "A change waits for good.")
    for list in windows[1].lists.prefix(2) {
      let records = oracle.server.records.filter { $0.kind == list.kind && !$0.isDeleted }
      let stored = records.map { record in ["\(record.id)"] + ModelItem.keys.map { record[$0] } }
      let shown = list.model.rows.map { row in [row.serverID] + ModelItem.keys.map { row.value[$0] } }
      oracle.require(Set(shown) == Set(stored), "The list \(list.name) ends as \(shown), and the server as \(stored).")
    }
  }

  /// Lets everything be sent that can be, and then reads the lists.
  private func settle() async throws {
    var last: [UnsentChange] = []
    for _ in 0..<30 where windows[0].library.changes != last || !lateWrites.isEmpty {
      last = windows[0].library.changes
      for _ in 0..<2 {
        await flush(windows[0])
        wait(61)
      }
      try draw()
    }
    wait(61)
    for list in windows[1].lists { await refresh(list) }
    await flush(windows[0])
    try draw()
  }

  /// A change that is left has failed, or waits for one that has. Its row shows the error in one of the lists.
  private func checkErrorsAreShown(of changes: [UnsentChange]) {
    let rows = windows[0].lists.flatMap(\.model.rows)
    for change in changes where change.error != nil && !errors.madeOffScreen.contains(change.row) {
      oracle.require(
        rows.contains { $0.id == change.row && $0.error != nil }, "No row shows the error of \(change.path).")
    }
  }
}
