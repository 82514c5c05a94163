import TestSupport

@testable import BreedFeatures
@testable import BreedStore

/// A cat or a note. Its name never changes, and each value of its other texts is typed only once, with a rising number.
struct ModelItem: Codable, Equatable {
  static let keys = ["title", "text", "color"]

  var name: String
  var title: String
  var text: String
  var color: String?
  var cat: RecordReference?

  subscript(key: String) -> String? {
    get { (key == "title" ? title : key == "text" ? text : color)?.plain }
    set {
      if key == "title" {
        title = newValue ?? ""
      } else if key == "text" {
        text = newValue ?? ""
      } else {
        color = newValue
      }
    }
  }
}

typealias ModelRow = RecordRow<ModelItem>

/// Keeps what the person meant and what the app was told, and judges each write and the end of a run by that.
@MainActor final class ModelOracle {
  /// A value that the person has typed, and has neither replaced nor given up.
  struct Intent {
    let row: String
    let subject: Int
    let key: String
    let value: String
    var hasArrived = false
  }

  /// A write of the app, with what the app knew when it left.
  struct Write {
    let method: String
    let target: ModelServer.Target
    let fields: [String: JSON]
    let row: String
    let subject: Int
    let served: Set<String>
    let hasFreshCopy: Bool
  }

  var server: ModelServer
  private(set) var faults: [String] = []
  private(set) var log: [String] = []
  private(set) var intents: [Intent] = []
  /// The subjects that the person has deleted, with the row of each.
  private(set) var deleted: [Int: String] = [:]
  /// The subject of each row that the person has created.
  private(set) var created: [String: Int] = [:]
  /// The subjects whose create was discarded. The server may have them or not.
  private(set) var abandoned: Set<Int> = []
  /// How often the person has retried each subject's `unconfirmed` create.
  private(set) var retries: [Int: Int] = [:]
  /// The subject that each row had when the person last changed it. A reused id gives a row another one.
  private(set) var subjects: [String: Int] = [:]
  /// The cats that the person has given to each note, in order; nil where such a change was discarded.
  private(set) var parents: [Int: [Int?]] = [:]
  /// The subjects whose create was sent with a `color`.
  private(set) var coloredCreates: Set<Int> = []
  /// The records that the app has shown in the rows of their creates, each as its subject and id.
  private var confirmed: Set<String> = []
  /// The other device's values that the person saw and chose to replace, each after its record's path.
  private var overruled: Set<String> = []
  /// The person's values for a field of which the server had given no value. They have no conflicts.
  private var baseless: Set<String> = []
  /// The values that replies have given to the app, each after its record's path.
  private var served: Set<String> = []
  /// For each record's path, the time of the latest state that a reply has given, as far as the reply tells it.
  private var servedAt: [String: Int] = [:]

  init(_ server: ModelServer) {
    self.server = server
  }

  func note(_ event: String) { log.append(event) }

  func require(_ condition: Bool, _ fault: @autoclosure () -> String) {
    guard !condition, faults.isEmpty else { return }
    faults.append(fault())
    note("FAULT: \(fault())")
  }

  func records(of subject: Int) -> [ModelServer.Record] { server.records.filter { $0.subject == subject } }

  func record(of row: ModelRow) -> ModelServer.Record? {
    let records = server.records.filter { "\($0.id)" == row.serverID && $0["name"] == row.value.name }
    return records.last { $0.subject == created[row.id] } ?? records.last
  }

  func subject(of row: ModelRow) -> Int? { record(of: row)?.subject ?? created[row.id] ?? subjects[row.id] }

  // MARK: The person

  func noteCreate(_ item: ModelItem, row: String, subject: Int, parent: Int?) {
    (created[row], subjects[row]) = (subject, subject)
    intents += ModelItem.keys.compactMap { key in
      item[key].map { Intent(row: row, subject: subject, key: key, value: $0) }
    }
    if let parent { parents[subject] = [parent] }
  }

  /// `seen` is the row as the person saw it, which for a form is older.
  func noteEdit(of row: ModelRow, over seen: ModelRow, in kind: ModelServer.Kind, key: String, value: String) {
    guard let subject = noteChange(of: row) else { return }
    intents.removeAll { ($0.row == row.id || $0.subject == subject) && $0.key == key }
    intents.append(Intent(row: row.id, subject: subject, key: key, value: value))
    guard let old = seen.value[key] else {
      if (try? JSON(parsing: seen.json).object)?[key] == nil { baseless.insert(value) }
      return
    }
    overruled.insert("\(kind)/\(row.serverID ?? "") \(old)")
    if row.isPending, baseless.contains(old) { baseless.insert(value) }
  }

  func noteMove(of row: ModelRow, to parent: Int) {
    guard let subject = noteChange(of: row) else { return }
    parents[subject, default: []].append(parent)
  }

  /// A retry or an edit of a row with a conflict overwrites the values that the row shows as the server's.
  func noteSeenConflict(of row: ModelRow, in kind: ModelServer.Kind) {
    for key in ModelItem.keys { overruled.insert("\(kind)/\(row.serverID ?? "") \(row.serverValue?[key] ?? "")") }
  }

  func noteRetry(of change: UnsentChange) {
    guard change.kind == .create, change.error?.reason == .unconfirmed, let subject = created[change.row] else {
      return
    }
    retries[subject, default: 0] += 1
  }

  func noteDelete(of row: ModelRow) {
    guard let subject = noteChange(of: row) else { return }
    deleted[subject] = row.id
    intents.removeAll { $0.row == row.id || $0.subject == subject }
    parents[subject]?.append(nil)
  }

  /// An edit of a row whose delete has failed takes the place of that delete.
  func noteUndelete(of row: String) { deleted = deleted.filter { $0.value != row } }

  func noteDiscard(of changes: [UnsentChange]) {
    for change in changes {
      intents.removeAll { $0.row == change.row && (change.kind == .create || change.fields[$0.key] != nil) }
      if change.kind == .delete { noteUndelete(of: change.row) }
      guard let subject = subjects[change.row] else { continue }
      if change.kind == .create { abandoned.insert(subject) }
      if change.fields["cat"] != nil { parents[subject]?.append(nil) }
    }
  }

  func noteSignOut() { (served, servedAt) = ([], [:]) }

  func noteShown(_ row: ModelRow) {
    if let subject = created[row.id], let id = row.serverID { confirmed.insert("\(subject) \(id)") }
  }

  /// Returns the row's subject. If a reused id has given it another one, the changes that wait in the row go with it.
  private func noteChange(of row: ModelRow) -> Int? {
    guard let subject = subject(of: row) else { return nil }
    if let old = subjects.updateValue(subject, forKey: row.id), old != subject, let cats = parents[old] {
      parents[subject, default: []] += cats + [nil]
    }
    return subject
  }

  // MARK: The wire

  func noteServed(_ records: [ModelServer.Record], asOf time: Int) {
    for record in records {
      noteServed(record.path, asOf: time)
      for key in ModelItem.keys { served.insert("\(record.path) \(record[key] ?? "")") }
    }
  }

  func noteServed(_ path: String, asOf time: Int) { servedAt[path] = max(servedAt[path] ?? time, time) }

  func noteRequest(_ request: Stubs.Request, for row: String, at time: Int) -> Write {
    let target = ModelServer.Target(request)
    let write = Write(
      method: request.method, target: target, fields: (try? JSON(parsing: request.body).object) ?? [:], row: row,
      subject: (request.method == "POST" ? created[row] : subjects[row]) ?? -1, served: served,
      hasFreshCopy: servedAt["\(target.kind)/\(target.id ?? 0)"].map { time - $0 < 60 } == true)
    if write.method == "POST", write.fields["color"] != nil { coloredCreates.insert(write.subject) }
    for cat in [write.fields["cat"]?.scalarText, target.cat].compactMap({ $0 }) {
      let ids = (parents[write.subject] ?? []).compactMap { $0 }.flatMap(records(of:)).map { "\($0.id)" }
      require(ids.contains(cat), "A note was sent with the cat \(cat), which is not an id that its cat has had.")
    }
    return write
  }

  /// The app can know that the server has ignored a key only from a reply that has the key as it was.
  func noteNoEvidence(ofColorIn write: Write) {
    guard server.habits.contains(.ignoresKey) else { return }
    intents.removeAll { $0.key == "color" && $0.value == write.fields["color"]?.scalarText?.plain }
  }

  /// Gives a write that the server accepts its effect, and returns its record.
  func commit(_ write: Write, at time: Int) -> ModelServer.Record {
    let index =
      server.index(of: write.target.kind, write.target.id) ?? server.insert(write.target.kind, subject: write.subject)
    let old = server.records[index]
    if write.method == "DELETE" {
      // The design accepts that a waiting delete hits a record with a reused id, unless the app knew that as its own.
      let isReused =
        !confirmed.contains("\(old.subject) \(old.id)") && records(of: write.subject).contains { $0.id == old.id }
      require(old.subject == write.subject || isReused, "A delete has hit another record, \(old.path).")
      server.delete(index, at: time)
      return old
    }
    server.update(index, with: write.fields, isTheirs: false, at: time)
    let new = server.records[index]
    for key in ModelItem.keys where write.fields[key] != nil {
      guard let value = new[key], value == write.fields[key]?.scalarText?.plain else { continue }
      for index in intents.indices where intents[index].value == value && intents[index].key == key {
        if intents[index].row == write.row || intents[index].subject == new.subject { intents[index].hasArrived = true }
      }
      if let before = old[key], before != value { judge(write, replacing: before, under: key, in: old, with: value) }
    }
    let count = records(of: new.subject).count { !$0.isDeleted }
    require(count <= 1 + retries[new.subject, default: 0], "The record \(new.path) exists twice.")
    return new
  }

  private func judge(
    _ write: Write, replacing old: String, under key: String, in record: ModelServer.Record, with new: String
  ) {
    guard record.theirs.contains(key) else {
      // A copy of a record starts with values of any age.
      require(old.first != "p" || old < new, "The person's \(old) was overwritten with the earlier \(new).")
      return
    }
    let name = "\(record.path) \(old)"
    // The design accepts an edit within the minute of a fresh copy, and one of a field with no base.
    let couldNotKnow = write.hasFreshCopy && !write.served.contains(name)
    require(
      overruled.contains(name) || couldNotKnow || baseless.contains(new),
      "The other device's \(name) was overwritten with \(new).")
  }

  // MARK: The end

  /// Checks that what the person did is on the server, or in one of the changes that are left.
  func checkEnd(left changes: [UnsentChange]) {
    let rows = Set(changes.map(\.row))
    for intent in intents where !intent.hasArrived {
      require(rows.contains(intent.row), "The person's \(intent.value) is lost.")
    }
    for (subject, row) in deleted where !rows.contains(row) && !abandoned.contains(subject) {
      let count = records(of: subject).count { !$0.isDeleted }
      require(count <= retries[subject, default: 0], "The delete of subject \(subject) is lost.")
    }
    let waiting = Set(rows.compactMap { subjects[$0] })
    for subject in created.values where deleted[subject] == nil && !abandoned.contains(subject) {
      require(waiting.contains(subject) || !records(of: subject).isEmpty, "The create of subject \(subject) is lost.")
    }
    for (subject, cats) in parents where !waiting.contains(subject) {
      let notes = records(of: subject).filter { !$0.isDeleted }
      guard let cat = cats.last ?? nil, notes.count == 1, retries[subject] == nil else { continue }
      require(
        records(of: cat).contains { "\($0.id)" == notes[0]["cat"] }, "The note \(notes[0].path) has the wrong cat.")
    }
  }
}

extension UnsentChange {
  var row: String { action.key ?? "" }
  var fields: [String: JSON] { json.flatMap { try? JSON(parsing: Data($0.utf8)).object } ?? [:] }
}
