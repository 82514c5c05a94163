import TestSupport
import Testing

@testable import BreedFeatures
@testable import BreedStore
@testable import HTTPStubs

/// Random edits of a record with objects, dictionaries, enums, sets and arrays inside it, while another device edits
/// too.
///
/// The server gives each object a `secret` that the app's type lacks, which shows whether an object has kept its own.
@MainActor @Suite struct NestedModelTests {
  private static let seedCount = ProcessInfo.processInfo.environment["BREEDS_NESTED_SEEDS"].flatMap { Int($0) } ?? 8

  @Test(arguments: NestedServer.Merging.allCases)
  @available(iOS 17, macOS 14, *) func anEditIsSavedAsItWasMadeOrIsAConflict(merging: NestedServer.Merging) async throws
  {
    for seed in 0..<Self.seedCount { try await run(seed: seed, merging) }
  }

  @available(iOS 17, macOS 14, *) private func run(seed: Int, _ merging: NestedServer.Merging) async throws {
    let (app, server) = (try MemoApp(), try NestedServer(merging))
    app.setNetwork { request, _ in server.answer(request) }
    let library = app.launch()
    let list = library.records(of: Household.self, at: "memos")
    var editor = HouseholdEditor(random: SeededGenerator(seed: seed))
    for _ in 0..<10 {
      await list.refresh()
      var row = try list.rows.at(0)
      let (before, secrets, writeCount) = (row.value, server.secrets, app.writes.count)
      var draft = before
      editor.log = ["Seed \(seed), from \(server.record.data.text)"]
      for _ in 0..<editor.pick(1...4) {
        editor.edit(&draft)
        if editor.pick(0...1) == 0 {
          try list.update(row.id) { $0 = draft }
        } else {
          try list.update(list.rows.at(0), to: draft)
        }
        try #require(list.rows.map(\.value) == [draft], "\(editor.log)")
      }
      var theirs = before
      if editor.pick(0...2) == 0 {
        editor.log.append("The other device:")
        editor.edit(&theirs)
        try server.replace(before, by: theirs)
      }
      app.wait(61)
      await app.settle(library)
      if theirs != before { await list.refresh() }
      row = try list.rows.at(0)
      let (comment, saved) = (
        Comment(rawValue: "\(editor.log), \(app.writes.dropFirst(writeCount)), \(server.record.data.text)"),
        try server.value
      )
      guard row.error == nil else {
        try #require(row.error?.reason == .conflict && saved == theirs, comment)
        try #require(!before.fieldsChanged(in: theirs).isDisjoint(with: before.fieldsChanged(in: draft)), comment)
        try list.discard(row.id)
        continue
      }
      // Each text is used once. So what either side has added must be there, and what either has removed must not.
      let (old, mine, other) = (before.texts, draft.texts, theirs.texts)
      try #require(saved.texts == mine.intersection(other).union(mine.union(other).subtracting(old)), comment)
      try #require(row.value == saved, comment)
      try #require(library.changes.isEmpty && (theirs != before || saved == draft), comment)
      // An object keeps its secret for as long as it has its name, and no other object gets it.
      for (name, secret) in server.secrets where theirs == before {
        try #require(secrets[name].map { $0 == secret } ?? !secrets.values.contains(secret), "\(name): \(comment)")
      }
    }
  }
}

struct Household: Codable, Equatable {
  struct Vet: Codable, Equatable { var id: Int, name: String, note: String? = nil }
  struct Care: Codable, Equatable { var food: String?, vet: Vet? = nil }
  struct Room: Codable, Equatable { var name: String, note: String? = nil }
  struct Step: Codable, Hashable { var name: String, note: String? = nil, isDone = false }
  enum Plan: Codable, Equatable {
    case none
    case daily(at: String)
    case weekly(on: String, note: String?)
  }

  var care: Care?
  var doses: [String: String] = [:]
  var rooms: [String: Room] = [:]
  var plan: Plan = .none
  var tags: Set<String> = []
  var vets: [Vet] = []
  var steps: [Step] = []
  var chores: Set<Step> = []

  var texts: Set<String> { Set("\(self)".matches(of: /t\d+/).map { String($0.output) }) }

  func fieldsChanged(in other: Household) -> Set<Int> {
    let same = [
      care == other.care, doses == other.doses, rooms == other.rooms, plan == other.plan, tags == other.tags,
      vets == other.vets, steps == other.steps, chores == other.chores,
    ]
    return Set(same.indices.filter { !same[$0] })
  }
}

/// Makes one random edit at a time.
struct HouseholdEditor {
  var random: SeededGenerator
  var log: [String] = []
  private var count = 0

  init(random: SeededGenerator) { self.random = random }

  mutating func pick(_ range: ClosedRange<Int>) -> Int { Int.random(in: range, using: &random) }

  mutating func edit(_ value: inout Household) {
    count += 1
    let (text, kind, key) = ("t\(count)", pick(0...23), ["a", "b", "B", "c-1"][pick(0...3)])
    let (note, place) = (pick(0...2) == 0 ? nil : text, pick(0...9))
    let vet = Household.Vet(id: count, name: text)
    let chore = value.chores.isEmpty ? nil : value.chores.sorted { $0.name < $1.name }[place % value.chores.count]
    switch kind {
    case 0: value.care = value.care == nil ? .init(food: text) : nil
    case 1: value.care?.food = note
    case 2: value.care?.vet = note.map { _ in vet }
    case 3: value.care?.vet?.note = note
    case 4: value.doses[key] = note
    case 5: value.rooms[key] = value.rooms[key] == nil ? .init(name: text) : nil
    case 6: value.rooms[key]?.note = note
    case 7: value.rooms = value.rooms[key] == nil ? [key: .init(name: text)] : value.rooms
    case 8: value.plan = [.none, .daily(at: text), .weekly(on: text, note: nil)][place % 3]
    case 9: if case .weekly(let day, _) = value.plan { value.plan = .weekly(on: day, note: note) }
    case 10: value.tags.insert(text)
    case 11: value.tags.subtract(value.tags.sorted().prefix(1))
    case 12: value.vets.insert(vet, at: place % (value.vets.count + 1))
    case 13 where !value.vets.isEmpty: value.vets.remove(at: place % value.vets.count)
    case 14 where !value.vets.isEmpty: value.vets[place % value.vets.count].note = note
    case 15, 16: value.steps.insert(.init(name: text), at: place % (value.steps.count + 1))
    case 17 where !value.steps.isEmpty: value.steps.remove(at: place % value.steps.count)
    case 18 where !value.steps.isEmpty: value.steps[place % value.steps.count].note = note
    case 19:
      for index in value.steps.indices where index % 2 == place % 2 { value.steps[index].isDone.toggle() }
      value.steps.sort { !$0.isDone && $1.isDone }
    case 20: (value.steps, value.vets) = (value.steps.reversed(), value.vets.reversed())
    case 21: value.chores.subtract(chore.map { [$0] } ?? [])
    case 22: value.chores = Set(value.chores.map { $0 == chore ? .init(name: $0.name, isDone: !$0.isDone) : $0 })
    default: value.chores.insert(.init(name: text))
    }
    log.append("\(kind) \(text) \(key) \(place)")
  }
}

/// One record at `/memos/1`.
final class NestedServer: Sendable {
  /// What a PATCH does with an object inside the record.
  enum Merging: CaseIterable { case replaces, mergePatch, keepsNulls }

  private let merging: Merging
  private let stored: Locked<JSON>
  private let secretCount = Locked(0)

  init(_ merging: Merging) throws {
    self.merging = merging
    stored = Locked(
      .object(try RecordFields(parsing: JSONEncoder().encode(Household())).merging(["id": .number("1")]) { $1 }))
  }

  var record: JSON { stored.value }

  var value: Household {
    get throws {
      let decoder = JSONDecoder()
      decoder.keyDecodingStrategy = .convertFromSnakeCase
      return try decoder.decode(Household.self, from: Self.map(record) { $0.filter { $1 != .null } }.data)
    }
  }

  /// The secret of each object, by its name.
  var secrets: [String: JSON] {
    var all: [String: JSON] = [:]
    _ = Self.map(record) { object in
      if let name = object["name"]?.text { all[name] = object["secret"] }
      return object
    }
    return all
  }

  /// Another device's edit, which replaces the fields that it changes.
  func replace(_ old: Household, by new: Household) throws {
    let encoder = JSONEncoder()
    encoder.keyEncodingStrategy = .convertToSnakeCase
    let keys = old.fieldsChanged(in: new).map {
      ["care", "doses", "rooms", "plan", "tags", "vets", "steps", "chores"][$0]
    }
    let (fields, known) = (try RecordFields(parsing: encoder.encode(new)), secrets)
    var record = record.object ?? [:]
    for key in keys { record[key] = fields[key] ?? .null }
    save(
      Self.map(.object(record)) {
        $0.merging($0["name"]?.text.flatMap { known[$0] }.map { ["secret": $0] } ?? [:]) { $1 }
      })
  }

  func answer(_ request: Stubs.Request) -> Stubs.Reply {
    if request.method == "PATCH", let body = try? RecordFields(parsing: Data(request.text.utf8)) {
      save(
        merging == .replaces
          ? .object((record.object ?? [:]).merging(body) { $1 }) : merged(.object(body), into: record))
    }
    return .data((request.url.path == "/memos" ? JSON.list([record]) : record).data)
  }

  private func merged(_ patch: JSON, into old: JSON?) -> JSON {
    guard let members = patch.object else { return patch }
    // An object with another id is another record, of which a server keeps nothing.
    var result = members["id"].map { $0 != old?.object?["id"] } == true ? [:] : old?.object ?? [:]
    for (key, value) in members {
      result[key] = value == .null && merging == .mergePatch ? nil : merged(value, into: result[key])
    }
    return .object(result)
  }

  private func save(_ record: JSON) {
    let new = Self.map(record) { object in
      guard object["name"] != nil, object["secret"] == nil else { return object }
      return object.merging(["secret": .number(String(secretCount.withLock { exchange(&$0, with: $0 + 1) }))]) { $1 }
    }
    stored.withLock { $0 = new }
  }

  private static func map(_ json: JSON, _ change: (RecordFields) -> RecordFields) -> JSON {
    json.list.map { .list($0.map { map($0, change) }) } ?? json.object.map {
      .object(change($0.mapValues { map($0, change) }))
    } ?? json
  }
}
