/// A model that a library keeps current while it is being run.
@MainActor
protocol ScreenModel: AnyObject {
  var loop: ReloadLoop { get }
  /// Roughly how much memory its content takes.
  var byteCount: Int { get }

  func handle(_ change: ChangeListener.Change)
}
