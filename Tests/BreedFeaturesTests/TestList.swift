import Observation

/// A lazy list that follows SwiftUI's rules, so that a screen can be tested and measured without SwiftUI.
///
/// - A body runs again only when something that it read has changed, or when its row's value has.
/// - A row's task starts after the row appears, and is cancelled when it leaves. A redraw does not restart it.
/// - The list keeps what a body returned, and never a model that the body asked for.
///
/// The example's tests and the benchmark use this file through symbolic links.
@available(iOS 17, macOS 14, *)
@MainActor final class TestList<Row: Identifiable & Equatable, Content> {
  @MainActor private final class Cell {
    var row: Row
    var content: Content?
    var task: Task<Void, Never>?
    /// Tells the latest evaluation of the body from earlier ones, whose observations no longer count.
    var evaluation = 0

    init(_ row: Row) {
      self.row = row
    }
  }

  /// How often the list's own body has run.
  private(set) var listEvaluations = 0
  /// How often a row's body has run.
  private(set) var rowEvaluations = 0
  /// Called with what a row shows, each time that its body has run.
  var onDraw: (Row, Content) -> Void = { _, _ in }

  private let height: Int
  private let readRows: () -> [Row]
  private let body: (Row) -> Content
  private let task: @MainActor (Row) async -> Void
  private var rows: [Row] = []
  private var cells: [Cell] = []
  private var top = 0

  /// `height` is the number of rows on screen.
  init(
    height: Int = 10, rows: @escaping () -> [Row], body: @escaping (Row) -> Content,
    task: @escaping @MainActor (Row) async -> Void = { _ in }
  ) {
    self.height = height
    readRows = rows
    self.body = body
    self.task = task
    evaluateList()
  }

  /// What the visible rows show.
  var shown: [Content] { cells.compactMap(\.content) }

  func scroll(to top: Int) {
    self.top = top
    layOut()
  }

  /// Takes the list off the screen, and waits for its rows' tasks to end.
  func close() async {
    let tasks = cells.compactMap(\.task)
    scroll(to: .max)
    for task in tasks { await task.value }
  }

  private func evaluateList() {
    listEvaluations += 1
    rows = withObservationTracking(readRows, onChange: onNextFrame { $0.evaluateList() })
    layOut()
  }

  private func layOut() {
    let old = cells
    cells = rows.dropFirst(top).prefix(height).map { row in old.first { $0.row.id == row.id } ?? Cell(row) }
    for cell in old where !cells.contains(where: { $0 === cell }) { cell.task?.cancel() }
    for (cell, row) in zip(cells, rows.dropFirst(top)) where cell.task == nil || cell.row != row {
      cell.row = row
      evaluate(cell)
      cell.task = cell.task ?? Task { [task] in await task(row) }
    }
  }

  private func evaluate(_ cell: Cell) {
    rowEvaluations += 1
    cell.evaluation += 1
    let redraw = onNextFrame { [weak cell, evaluation = cell.evaluation] list in
      if let cell, cell.evaluation == evaluation, cell.task?.isCancelled == false { list.evaluate(cell) }
    }
    let content = withObservationTracking({ body(cell.row) }, onChange: redraw)
    cell.content = content
    onDraw(cell.row, content)
  }

  private func onNextFrame(_ work: @escaping @MainActor (TestList) -> Void) -> @Sendable () -> Void {
    let run: @MainActor @Sendable () -> Void = { [weak self] in self.map(work) }
    return { Task { @MainActor in run() } }
  }
}
