import TestSupport

@testable import BreedFeatures

/// One window of the app, with three lists on screen. Nothing in it runs unless the test calls it.
@available(iOS 17, macOS 14, *) @MainActor final class ModelWindow {
  struct List {
    let name: String
    let kind: ModelServer.Kind
    let model: BreedLibrary.Records<ModelItem>
  }

  let name: String
  let library: BreedLibrary
  /// All cats, all notes, and the notes of the first cat.
  let lists: [List]
  /// The row that a form was opened with.
  var form: (list: List, row: ModelRow)?
  private let frames: ModelFrames
  private var screens: [TestList<ModelRow, Void>] = []

  init(_ name: String, world: World, frames: ModelFrames) {
    self.name = name
    self.frames = frames
    library = BreedLibrary(
      BreedRepository(world: world, feed: .standard.scoped(to: "ada"), options: .init(retry: .off)))
    lists = [
      List(name: "\(name).cats", kind: .cats, model: library.records(of: ModelItem.self, at: "cats")),
      List(name: "\(name).notes", kind: .notes, model: library.records(of: ModelItem.self, at: "notes")),
      List(
        name: "\(name).first", kind: .notes,
        model: library.records(of: ModelItem.self, at: "notes", query: ["cat": "1"])),
    ]
    screens = lists.map { list in
      TestList(height: 0) {
        frames.check(list.model.rows, of: list.name)
        return list.model.rows
      } body: { _ in
      }
    }
  }

  /// The change that is being sent.
  var inFlight: UnsentChange? { library.changes.first { $0.id == library.recordQueue.runner.contents.inFlight } }

  /// Draws what the store has now. The window would do so by itself, but at a moment that the seed does not decide.
  func draw() throws {
    try library.recordQueue.catchUp()
    for list in lists { frames.check(list.model.rows, of: list.name) }
  }

  /// Takes its lists off the screen.
  func hide() { screens = [] }
}
