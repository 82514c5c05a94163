import WebGroundwork

/// A create, an update or a delete of one record that is not done yet.
///
/// Its JSON is the body of a queued action. Every later release must read what this one writes, so a new key has to be
/// optional, and no key may be renamed.
struct RecordChange: Sendable, Equatable, Codable {
  typealias Kind = UnsentChange.Kind

  /// What the attempts so far have left open.
  enum State: Sendable, Equatable, Codable {
    /// No request has had any effect.
    case unsent
    /// A create's POST may have arrived.
    case posted(post: Post)
    /// An update may have arrived, or may still take effect until this date.
    case patched(settlesAt: Date)
    /// The server has accepted an update, and a read has still shown these old values, by the names of their edits.
    /// Reads may lag until this date.
    case accepted(old: RecordFields, lagsUntil: Date)
    /// A delete may have arrived. `before` is the record as the store had it then.
    case deleted(before: RecordFields)
    /// Another device has changed a field of an update.
    case conflict(server: RecordFields)
  }

  /// What the store knew when a create's POST left, and what reads have shown since. Dates are on the world's clock.
  struct Post: Sendable, Equatable, Codable {
    /// The store's revision.
    var number: Int
    var date: Date
    /// The highest row id when the POST was sent. A record with a higher row id is new to the store.
    var lastKnownRow: RowID
    /// How many records the list had, or nil if the store may have lacked some of them.
    var knownCount: Int?
    /// If the store had only a part of the list, the list's length according to the total that the server had just
    /// stated.
    var statedCount: Int?
    /// For how many seconds the server may go on working on it.
    var settlingTime: TimeInterval = RecordTimes.longSettlingTime
    /// Whether it got a success with no id.
    var hasSucceeded: Bool = false
    /// Whether its files went with it.
    var hasFiles: Bool = false
    /// The new records that have the values that were sent.
    var matches: [RowID] = []
    /// Whether a read has shown a record that may be the one that was sent, but is no certain match. It is an old
    /// record whose id the server may have reused, or a similar record in a list that the store had only in part.
    var hasLookalike: Bool?
    /// When a read first failed to show it.
    var missedAt: Date?
    /// When it failed as `unconfirmed`.
    var failedAt: Date?
  }

  private var format: Int = 2
  var kind: Kind
  var row: RowID
  /// The list in which it was made.
  var list: RecordAddress
  /// The server's id of the record, once it has one.
  var serverID: String?
  /// The row's whole value after the change, as the app encodes it. A create sends it.
  var value: RecordFields
  /// What an update changes.
  var edits: [FieldEdit] = []
  /// The keys of the fields that are files.
  var fileKeys: [String] = []
  /// The keys that are sent in another spelling than the server's own, as the app has asked.
  var wireKeys: [String: String] = [:]
  /// When its record was created, which shows whether the server has since given its id to a new one.
  var creation: RecordCreation?
  /// The ids that have taken the place of rows in its fields, by the names of those rows.
  var parents: [String: JSON] = [:]
  var idempotencyKey: UUID = UUID()
  /// For a create, whether its id is a placeholder that is not sent.
  var omitsID: Bool = false
  /// For a create, whether a later edit has taken it out of the list in which it was made. For an update, whether a form
  /// has saved it after its row had left that list.
  var hasLeftList: Bool = false
  /// For an update, true if some of its edits were made in another list, which may give other fields.
  var hasOtherLists: Bool?
  /// For a delete, whether its list had other records.
  var hadOthers: Bool = false
  /// For an update, true if the server has ignored one of its plain fields. Its files are then uploaded before it fails
  /// as `notSaved`.
  var sendsFilesFirst: Bool?
  /// How many requests in a row for this change have had no clear outcome, including the one in flight.
  var doubtCount: Int?
  /// For a create that is sent again because reads lacked its record, the POST that they were about.
  var earlierPost: Post?
  /// For a create, what its fields had before later edits were merged into it.
  var firstValues: RecordFields?
  /// For a delete, the names of the account's cookies when it was made, if there were any.
  var cookieNames: [String]?
  /// For a change that has failed because its name gives another record, that record's id. A retry is sent to it.
  var otherID: String?
  /// For an update that was `unconfirmed`, true once the person has asked for it to be sent again.
  var mayRepeat: Bool?
  /// For an upload that may have arrived, the record's objects, lists and links to files before it.
  var beforeUpload: RecordFields?
  /// For a PUT that may have arrived, the links to files that it left out, by their keys.
  var omittedLinks: RecordFields?
  /// True once it is known that this PUT, and not another device, has cleared some of those links.
  var hasClearedLinks: Bool?
  /// The arrays that it sets, as the app encoded them.
  var arrays: ArrayDigests?
  var state: State = .unsent

  init(_ kind: Kind, of row: RowID, in list: RecordAddress, value: RecordFields) {
    self.kind = kind
    self.row = row
    self.list = list
    self.value = value
  }

  var post: Post? {
    get { if case .posted(let post) = state { post } else { nil } }
    set { state = newValue.map(State.posted) ?? state }
  }

  var mayHaveArrived: Bool {
    switch state {
    case .posted, .patched, .accepted, .deleted: true
    case .unsent, .conflict: false
    }
  }

  /// The list that shows whether the change has arrived. A create that has left its own is looked for where it is
  /// posted.
  var decidingList: RecordAddress {
    var address = list
    if kind == .create, hasLeftList { address.link = list.postLink }
    return address
  }

  /// For a change at a name such as `current`, the id of the record that the person saw. The name may come to give
  /// another.
  var namedID: String? { list.segment.flatMap { $0.isSameID(as: serverID) ? nil : serverID } }

  /// The paths of the lists that its record may join. An update made below a parent also concerns the lists of all such
  /// records.
  var joinedPaths: Set<String> { kind == .update ? [list.path, list.itemsPath] : [list.path] }

  /// The query items that hold for its record because of the list in which it was made. A new record need not fit that
  /// list's filter, but one that an edit has moved out of it is taken to have fitted.
  var homeFilter: ListFilter {
    let isNew = kind == .create && !hasLeftList
    return ListFilter(query: isNew ? (list.shapingItems + [list.postQuery]).joined(separator: "&") : list.query)
      .removingItems(naming: edits.map(\.key) + (firstValues ?? [:]).keys)
  }

  /// Whether its list shows which fields the person could see. One record's model sees them all.
  var isOfOneList: Bool { list.segment == nil && hasOtherLists != true }

  /// Whether its record has a time of creation, by which a read could show that the server has reused the id.
  func hasCreationTime(orIn copy: RecordFields?) -> Bool { creation?.time ?? copy.flatMap(CopyRules.creation) != nil }

  /// The row's whole value before an update.
  var valueBefore: RecordFields {
    value.applying(edits.map { FieldEdit(path: $0.path, value: $0.base ?? $0.original, base: nil, original: .null) })
  }

  /// The edits to lay over the server's `record`. Where that has cleared or replaced the object around an edited field,
  /// one edit sets the person's whole object, since the field alone would make a fragment or land in another object.
  func edits(over record: RecordFields) -> [FieldEdit] {
    guard edits.contains(where: { $0.path.count > 1 }) else { return edits }
    let before = valueBefore
    var result: [FieldEdit] = []
    for edit in edits where !result.contains(where: { edit.path.starts(with: $0.path) }) {
      let displaced = edit.path.indices.dropFirst().map { Array(edit.path[..<$0]) }.first { path in
        guard let own = before.value(at: path)?.object else { return false }
        let stored = record.value(at: path) ?? .null
        guard let fields = stored.object else { return stored == .null && own.values.contains { $0 != .null } }
        let isParent = path.count == edit.path.count - 1
        // With no base, the app's one key may be a default that the server has never had, and no case of an enum.
        if FieldEdit.areOtherCases(own, fields), !isParent || edit.base != nil { return true }
        // A server may give one object a new id with each write, so another of its fields has to differ too.
        let unedited = own.filter { key, _ in
          !key.isSpelling(of: "id") && !edits.contains { $0.path.starts(with: path + [key]) }
        }
        return isParent && edit.parentID.map { stored.elementID.map($0.isStored) == false } == true
          && unedited.keysStored(in: fields) == nil
      }
      guard let path = displaced else {
        result.append(edit)
        continue
      }
      let stored = record.value(at: path) ?? .null
      result.removeAll { $0.path.starts(with: path) }
      result.append(FieldEdit(path: path, value: value.value(at: path) ?? .null, base: stored, original: stored))
    }
    return result
  }

  /// Those of ``edits(over:)`` that set a whole object in place of one of its fields.
  func displacedEdits(over record: RecordFields) -> [FieldEdit] { edits(over: record).filter { !edits.contains($0) } }

  /// The fields that a create sends as JSON.
  var plainValue: RecordFields {
    // A type may have its id twice, as `_id` and as `id`.
    let (id, uploads) = (omitsID ? value.value(for: list.idKey) : nil, uploads)
    return value.filter { ($1 != id || !$0.isSpelling(of: list.idKey)) && uploads[$0] == nil }
      .removing(list.conventions.readOnlyKeys)
  }

  /// The fields that it sets. An edit inside an object is under its dotted path.
  var sentFields: RecordFields {
    kind == .create ? value : Dictionary(edits.map { ($0.name, $0.value) }) { $1 }
  }

  /// The files that it uploads, by their fields' keys.
  var uploads: [String: StoredFile] {
    fileKeys.isEmpty ? [:] : sentFields.compactMapValues { $0.text.flatMap(StoredFile.init(token:)) }
  }

  /// The rows whose ids it would send, with those of its links first.
  var references: [RowID] {
    let named = kind == .create ? JSON.object(value).rowIDs : edits.flatMap(\.rowIDs)
    return RowID.all(in: list.postLink + " " + list.itemsLink).filter { $0 != row } + named.sorted()
  }

  /// The rows that must have their ids before it is sent, which include those in its list's query.
  var dependencies: [RowID] { list.rowIDs.filter { $0 != row } + references }

  func replacingRowIDs(by resolve: RowResolver) rethrows -> RecordChange {
    var change = self
    change.list = try list.replacingRowIDs(by: resolve)
    change.value = try JSON.object(value).replacingRowIDs(by: resolve).object ?? value
    change.edits = try edits.map { try $0.replacingRowIDs(by: resolve) }
    return change
  }
}

/// A change with the action that stores it.
struct QueuedChange: Sendable {
  var action: QueuedAction
  var change: RecordChange

  init(_ change: RecordChange, storedAs action: QueuedAction? = nil) {
    self.action = action ?? QueuedAction(key: change.row.name, body: Data())
    self.change = change
  }

  init(_ action: QueuedAction) throws(BreedError) {
    self.action = action
    do {
      change = try JSONDecoder().decode(RecordChange.self, from: action.body)
    } catch {
      throw BreedError(.unreadableFile, "The stored change is damaged: \(JSONFault.explain(error, in: action.body)).")
    }
  }

  var hasFailed: Bool { action.error != nil }

  /// The action with the change as its body.
  func encoded() throws -> QueuedAction {
    var action = action
    action.body = try JSONEncoder().encode(change)
    action.isInDoubt = change.post != nil
    return action
  }
}
