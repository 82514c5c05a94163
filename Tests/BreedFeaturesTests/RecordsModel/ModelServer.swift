import TestSupport

/// The backend of the model test. It has cats and their notes, and remembers every record that it ever had.
struct ModelServer {
  enum Habit: CaseIterable {
    /// It trims texts, writes them in lower case, and leaves out a key that has no value.
    case normalises
    /// It does not let the app write `color`.
    case ignoresKey
    case reusesIDs
    /// It gives five records and says nothing of the others, which a query item reaches.
    case cutsList
    case lags
    case commitsAfterTimeOut
    case acknowledges
    case answersWithWebPage
    case reportsErrorIn200
    case answers503AfterEffect
  }

  enum Kind: String, CaseIterable {
    case cats, notes
  }

  struct Record {
    let kind: Kind
    let id: Int
    /// What the person or the other device meant to make. Two records of one subject are duplicates.
    let subject: Int
    var fields: [String: JSON] = [:]
    /// The fields that the other device wrote last.
    var theirs: Set<String> = []
    var isDeleted = false

    var path: String { "\(kind)/\(id)" }
    var summary: String { "\(id):" + ModelItem.keys.compactMap { self[$0] }.joined(separator: "/") }

    subscript(key: String) -> String? { fields[key]?.scalarText?.plain }
  }

  /// What a request names.
  struct Target {
    let kind: Kind
    let id: Int?
    let cat: String?

    init(_ request: Stubs.Request) {
      let steps = Array(request.url.pathComponents.dropFirst())
      kind = steps.contains("notes") ? .notes : .cats
      id = steps.last.flatMap { Int($0) }
      cat = steps.count == 3 ? steps[1] : request.query["cat"]
    }
  }

  private static let pageSize = 5

  let habits: Set<Habit>
  /// For how many seconds its reads are behind. A cache says so in `Age`. A replica says nothing, so it is behind by less
  /// than the ten seconds that the engine waits after a lost connection.
  let lag: Int
  private(set) var records: [Record] = []
  private var past: [(time: Int, records: [Record])] = []
  private let statesPaging: Bool
  private let listsNewestFirst: Bool
  private let cutItem: String

  init(habits: Set<Habit>, using random: inout SeededGenerator) {
    self.habits = habits
    lag = habits.contains(.lags) ? random.pick([3, 9, 20, 45]) : 0
    statesPaging = !habits.contains(.cutsList) && random.below(2) == 0
    listsNewestFirst = random.below(2) == 0
    cutItem = random.pick(["page", "offset", "skip"])
  }

  var age: Int { lag < 10 ? 0 : lag }

  func index(of kind: Kind, _ id: Int?) -> Int? {
    records.firstIndex { $0.kind == kind && $0.id == id && !$0.isDeleted }
  }

  func json(of record: Record) -> JSON {
    let empty: [String: JSON] = habits.contains(.normalises) ? [:] : ["color": .null]
    return .object(empty.merging(record.fields) { $1 }.merging(["id": .number("\(record.id)")]) { $1 })
  }

  /// Answers a GET, and returns the records in the reply too.
  func read(_ request: Stubs.Request, at time: Int) -> (reply: Stubs.Reply, records: [Record]) {
    let target = Target(request)
    var found = (past.last { $0.time <= time - lag }?.records ?? []).filter { $0.kind == target.kind && !$0.isDeleted }
    var headers = age > 0 ? ["Age": "\(age)"] : [:]
    if let id = target.id {
      guard let record = found.first(where: { $0.id == id }) else { return (.status(404, headers: headers), []) }
      return (Stubs.Reply.json(json(of: record)).headers(headers), [record])
    }
    found = found.filter { target.cat == nil || $0["cat"] == target.cat }
    if listsNewestFirst { found.reverse() }
    if statesPaging || habits.contains(.cutsList) {
      let item = statesPaging ? "page" : cutItem
      let number = request.query[item].flatMap { Int($0) }
      let start = item == "page" ? (max(number ?? 1, 1) - 1) * Self.pageSize : number ?? 0
      if statesPaging { headers["X-Total-Count"] = "\(found.count)" }
      if statesPaging, start + Self.pageSize < found.count {
        let cat = request.query["cat"].map { "cat=\($0)&" } ?? ""
        headers["Link"] = "<\(request.url.path)?\(cat)page=\((number ?? 1) + 1)>; rel=\"next\""
      }
      found = Array(found.dropFirst(start).prefix(Self.pageSize))
    }
    return (Stubs.Reply.json(.list(found.map(json))).headers(headers), found)
  }

  /// The status with which it refuses a write of the app, if it does.
  func refusal(of method: String, to target: Target, fields: [String: JSON]) -> Int? {
    if method != "POST", index(of: target.kind, target.id) == nil { return 404 }
    if fields["title"]?.scalarText?.plain.hasSuffix("!") == true { return target.kind == .cats ? 400 : 422 }
    if let cat = fields["cat"]?.scalarText, index(of: .cats, Int(cat)) == nil { return 422 }
    let hasNotes = records.contains { !$0.isDeleted && $0["cat"].flatMap { Int($0) } == target.id }
    return method == "DELETE" && target.kind == .cats && hasNotes ? 409 : nil
  }

  /// Adds a record with no fields, and returns its index.
  mutating func insert(_ kind: Kind, subject: Int) -> Int {
    let taken = records.filter { $0.kind == kind && !($0.isDeleted && habits.contains(.reusesIDs)) }
    records.append(Record(kind: kind, id: (taken.map(\.id).max() ?? 0) + 1, subject: subject))
    return records.count - 1
  }

  mutating func update(_ index: Int, with fields: [String: JSON], isTheirs: Bool, at time: Int) {
    for (key, value) in fields where isTheirs || key != "color" || !habits.contains(.ignoresKey) {
      if case .text(let text) = value, habits.contains(.normalises) {
        records[index].fields[key] = .text(text.plain)
      } else {
        records[index].fields[key] = value
      }
      if isTheirs { records[index].theirs.insert(key) } else { records[index].theirs.remove(key) }
    }
    past.append((time, records))
  }

  mutating func delete(_ index: Int, at time: Int) {
    records[index].isDeleted = true
    past.append((time, records))
  }
}

extension String {
  /// The text as a server that normalises stores it.
  var plain: String { trimmed.lowercased() }
}

extension Stubs.Reply {
  static func json(_ json: JSON, status: Int = 200) -> Stubs.Reply {
    .data(json.data, contentType: "application/json", status: status)
  }
}
