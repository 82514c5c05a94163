import BreedStore
import WebGroundwork

/// One line of standard error that is redrawn in place. It is shown only on a terminal, and not with `--verbose`.
struct ProgressLine: Sendable {
  private let errors: Channel
  private let clock: WallClock
  private let width: Int?
  private let isDrawn = Locked(false)

  init(_ context: Context) {
    errors = context.tool.errors
    clock = context.tool.world.clock
    width = context.invocation.has(.verbose) || context.tool.variable("TERM") == "dumb" ? nil : errors.width
  }

  /// Shows a spinner while `work` runs, once it has taken long enough to be noticed.
  func spinning<Value: Sendable>(_ title: String, _ work: () async throws -> Value) async rethrows -> Value {
    guard width != nil else { return try await work() }
    defer { clear() }
    return try await withThrowingTaskGroup(of: Void.self) { group in
      group.addTask {
        let frames = Array("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
        try await clock.sleep(for: .milliseconds(300))
        for tick in 3... {
          draw("\(frames[tick % frames.count]) \(tick / 10)s \(title)")
          try await clock.sleep(for: .milliseconds(100))
        }
      }
      defer { group.cancelAll() }
      return try await work()
    }
  }

  func showBar(_ title: String, completed: Int, total: Int) {
    let length = min(max((width ?? 0) - title.count - 16, 5), 30)
    let filled = length * completed / max(total, 1)
    let bar = String(repeating: "█", count: filled) + String(repeating: "░", count: length - filled)
    draw("\(title) \(bar) \(completed)/\(total)")
  }

  func clear() {
    if isDrawn.withLock({ exchange(&$0, with: false) }) { errors.writeIfPossible("\r\u{1B}[K") }
  }

  private func draw(_ text: String) {
    guard let width else { return }
    isDrawn.withLock { $0 = true }
    // The last column stays empty, or the terminal would wrap and the next redraw would go to the wrong line.
    errors.writeIfPossible("\r" + TextLayout.fit(text, width: max(width - 1, 2)).trimmed + "\u{1B}[K")
  }
}
