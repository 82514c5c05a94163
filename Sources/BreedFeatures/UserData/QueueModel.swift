import Observation

/// A model that sends a queue of the person's own data.
@MainActor
protocol QueueModel: ScreenModel {
  var runner: QueueRunner { get }
  /// How many actions wait and how many have failed, as the model shows them.
  var counts: (pending: Int, failed: Int) { get }

  /// Shows what the store holds now.
  func reloadNow() throws
  /// Shows what the store holds now, and reads the store off the main actor.
  func reload() async throws
  /// Called when a round of sending has ended.
  func senderChanged()
}

extension QueueModel {
  var loop: ReloadLoop { runner.loop }
  var byteCount: Int { 0 }
  var delaysRefresh: Bool { false }

  /// Nothing that happens to the cache affects the person's own data.
  func handle(_ change: RepositoryChange) {}
}

/// Redraws the views that show a library's status when any of its queues may have changed.
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor @Observable
final class QueueActivity {
  private var version: Int = 0
  @ObservationIgnored private var known: (pending: Int, failed: Int)?

  func note() {
    known = nil
    version += 1
  }

  /// Makes the view that is being drawn depend on the queues.
  func observe() { _ = version }

  /// Calls `count` once after each change, since a view reads the status each time that it is drawn.
  func counts(_ count: () -> (pending: Int, failed: Int)) -> (pending: Int, failed: Int) {
    observe()
    let counts = known ?? count()
    known = counts
    return counts
  }

  /// Drops the cached counts, so that the next read counts again. No view is redrawn, so a view's body may call this.
  func forget() { known = nil }
}
