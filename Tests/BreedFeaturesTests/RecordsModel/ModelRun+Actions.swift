import TestSupport

@testable import BreedFeatures

/// What the person and the other device do.
@available(iOS 17, macOS 14, *) extension ModelRun {
  func act() throws {
    let window = random.pick(windows)
    let list = random.pick(window.lists)
    let failed = window.library.changes.filter { $0.error != nil }
    let choice = random.below(20)
    if choice < 4, !failed.isEmpty {
      let change = random.pick(failed)
      return try choice < 2 ? retry(change, in: window) : discard(change, in: window)
    }
    guard choice >= 7, let row = pickRow(of: list) else { return try create(in: list, of: window) }
    switch choice {
    case 7..<14:
      try edit(row, in: list)
    case 14..<16:
      guard let (list, row) = window.form.take() else {
        window.form = (list, row)
        return
      }
      try edit(row, in: list)
    case 16:
      try list.kind == .notes ? move(row, in: list, of: window) : edit(row, in: list)
    default:
      guard row.serverID != "1" || list.kind == .notes else { return }
      oracle.note("\(list.name): delete \(describe(row))")
      try list.model.delete(row.id)
      oracle.noteDelete(of: row)
      frames.forget(row.id)
      errors.changeCount += 1
    }
  }

  func retry(_ change: UnsentChange, in window: ModelWindow) throws {
    oracle.note("retry \(change.kind) of subject \(oracle.subjects[change.row] ?? 0)")
    for list in window.lists {
      if let row = list.model.row(change.row) { oracle.noteSeenConflict(of: row, in: list.kind) }
    }
    // A conflict can be judged only in a row.
    guard change.error?.reason != .conflict || window.lists.contains(where: { $0.model.row(change.row) != nil }),
      change.error?.reason != .invalidRequest
    else { return try discard(change, in: window) }
    oracle.noteRetry(of: change)
    errors.noteAnswer(to: change)
    try window.library.retry(change)
  }

  func discard(_ change: UnsentChange, in window: ModelWindow) throws {
    oracle.note("discard \(change.kind) of subject \(oracle.subjects[change.row] ?? 0)")
    oracle.noteDiscard(of: window.library.changes.drop { $0.id != change.id }.filter { $0.row == change.row })
    frames.forget(change.row)
    try window.library.discard(change)
  }

  /// Most changes go to a row that has some already, since that is where they meet.
  private func pickRow(of list: ModelWindow.List) -> ModelRow? {
    let rows = list.model.rows
    let pending = rows.filter(\.isPending)
    return rows.isEmpty ? nil : random.pick(pending.isEmpty || random.below(2) == 0 ? rows : pending)
  }

  /// The server refuses a title that ends with an exclamation mark.
  private func type(_ key: String) -> String {
    " P\(nextNumber())\(key == "title" && random.below(6) == 0 ? "!" : " ")"
  }

  private func describe(_ row: ModelRow) -> String {
    "subject \(oracle.subject(of: row) ?? 0) (id \(row.serverID ?? "none"), error \(row.error?.reason.rawValue ?? "none"))"
  }

  private func create(in list: ModelWindow.List, of window: ModelWindow) throws {
    let subject = nextNumber()
    var item = ModelItem(name: "n\(subject)", title: type("title"), text: type("text"))
    if random.below(5) == 0 { item.color = type("color") }
    // Some records are equal to one that is there.
    if random.below(5) == 0, let row = pickRow(of: list), !row.isPending, !errors.copied.contains(row.value.name) {
      (item, item.cat) = (row.value, nil)
      errors.copied.insert(item.name)
    }
    var (model, parent) = (list.model, Int?.none)
    if list.name == window.lists[2].name {
      (item.cat, parent) = (RecordReference("1"), oracle.server.records[0].subject)
    } else if list.kind == .notes, let cat = pickRow(of: window.lists[0]),
      oracle.subject(of: cat).map({ oracle.deleted[$0] == nil }) == true
    {
      (item.cat, parent) = (RecordReference(cat.id), oracle.subject(of: cat))
      if random.below(3) == 0 {
        model = window.library.records(of: ModelItem.self, at: "cats/\(cat.id)/notes", itemPath: "notes")
      }
    }
    oracle.note(
      "\(list.name): create subject \(subject) \(item.name) \(item.title) cat \(parent ?? 0)\(model === list.model ? "" : " below it")"
    )
    // A cat that the store knows to be deleted keeps its row while that has an error.
    let isOrphan = parent.map { oracle.records(of: $0).contains(where: \.isDeleted) } == true
    guard let row = try isOrphan ? try? model.create(item) : model.create(item) else { return }
    if model !== list.model { errors.madeOffScreen.insert(row) }
    oracle.noteCreate(item, row: row, subject: subject, parent: parent)
    errors.changeCount += 1
  }

  /// `row` may be that of a form, which has been open for a while.
  private func edit(_ row: ModelRow, in list: ModelWindow.List) throws {
    // The form of a row that has gone, or that now shows another record, is closed.
    guard let current = list.model.row(row.id), current.value.name == row.value.name else { return }
    let key = current.value.title.hasSuffix("!") ? "title" : random.pick(["title", "title", "text", "text", "color"])
    var (draft, value) = (row.value, type(key))
    draft[key] = value
    oracle.note("\(list.name): edit \(describe(current)) \(key) \(row.value[key] ?? "none") →\(value)")
    guard try change(current, in: list, { try list.model.update(row, to: draft) }) else { return }
    value = value.plain
    if current.value[key] != row.value[key] { errors.typedInOldForm.insert(row.id) }
    oracle.noteEdit(of: current, over: row, in: list.kind, key: key, value: value)
  }

  private func move(_ row: ModelRow, in list: ModelWindow.List, of window: ModelWindow) throws {
    guard let cat = pickRow(of: window.lists[0]), let parent = oracle.subject(of: cat), oracle.deleted[parent] == nil,
      row.value.cat != RecordReference(cat.id)
    else { return }
    oracle.note("\(list.name): move \(describe(row)) to cat \(parent)")
    guard try change(row, in: list, { try list.model.update(row.id) { $0.cat = RecordReference(cat.id) } }) else {
      return
    }
    oracle.noteMove(of: row, to: parent)
  }

  /// Returns false if the store knows that the record, or the one that it refers to, has been deleted.
  private func change(_ row: ModelRow, in list: ModelWindow.List, _ body: () throws -> Void) throws -> Bool {
    do {
      try body()
    } catch let error as BreedError where error.reason == .invalidRequest {
      oracle.note("  throws: \(error.message)")
      return false
    }
    oracle.noteSeenConflict(of: row, in: list.kind)
    oracle.noteUndelete(of: row.id)
    errors.changeCount += 1
    return true
  }

  // MARK: The other device

  func actElsewhere() {
    guard hasOtherDevice else { return }
    let records = oracle.server.records
    // With no habit, the other device leaves a record alone until the app has had a chance to see it.
    let unsent = Set(windows[0].library.changes.filter { $0.kind == .create }.compactMap { oracle.created[$0.row] })
    let indices = records.indices.dropFirst().filter {
      !records[$0].isDeleted && (setting == .misbehaving || !unsent.contains(records[$0].subject))
    }
    let choice = random.below(8)
    guard choice >= 2, !indices.isEmpty else {
      if setting == .misbehaving { createElsewhere(random.pick([.cats, .notes, .notes]), at: time) }
      return
    }
    let pending = Set(windows[0].library.changes.compactMap { oracle.subjects[$0.row] })
    let contested = indices.filter { pending.contains(records[$0].subject) }
    // A server that reuses ids gives the highest one again.
    let newest = ModelServer.Kind.allCases.compactMap { kind in indices.last { records[$0].kind == kind } }
    let index = random.pick(random.pick([indices, newest, contested.isEmpty ? newest : contested]))
    guard choice >= (oracle.server.habits.contains(.reusesIDs) ? 5 : 3) else {
      oracle.note("elsewhere: delete \(records[index].path)")
      return oracle.server.delete(index, at: time)
    }
    let (key, value) = (random.pick(ModelItem.keys), "d\(nextNumber())")
    oracle.note("elsewhere: edit \(records[index].path) \(key) → \(value)")
    oracle.server.update(index, with: [key: .text(value)], isTheirs: true, at: time)
  }

  func createElsewhere(_ kind: ModelServer.Kind, at time: Int) {
    let subject = nextNumber()
    var fields: [String: JSON] = [
      "name": .text("n\(subject)"), "title": .text("d\(nextNumber())"), "text": .text("d\(nextNumber())"),
    ]
    if kind == .notes { fields["cat"] = random.below(2) == 0 ? .number("1") : .null }
    let index = oracle.server.insert(kind, subject: subject)
    oracle.server.update(index, with: fields, isTheirs: true, at: time)
    if time >= 0 { oracle.note("elsewhere: create \(oracle.server.records[index].path), subject \(subject)") }
  }
}
