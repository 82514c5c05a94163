/// A model that a library keeps current while it is being run.
@MainActor
protocol ScreenModel: AnyObject {
  var loop: ReloadLoop { get }
  /// Roughly how much memory its content takes.
  var byteCount: Int { get }
  /// Whether a write has invalidated its JSON, and it has not loaded that again yet.
  var isInvalidated: Bool { get }

  func handle(_ change: ChangeListener.Change)
}

extension ScreenModel {
  var isInvalidated: Bool { false }
}
