import WebGroundwork

/// The latest write to a record, by which a read that lags behind it is recognised.
struct RecentWrite: Sendable, Equatable {
  /// What the write has changed. This is stored as JSON.
  struct Effect: Sendable, Equatable, Codable {
    var isDelete: Bool = false
    var isCreate: Bool = false
    /// For each field that the write changed, digests of the values that it had before.
    var replaced: [String: [String]] = [:]
    /// The keys among those that an update has set. The server has changed the others.
    var edited: Set<String>?
    /// Whether it has undone a write that no read had shown. A read from before both then looks like one after them.
    var isUndo: Bool?
    /// The ids of the lists that the record has joined, in which a lagging read would lack it. After a delete, the ids
    /// of the lists that had the record.
    var joined: [Int] = []
    /// Digests of the values that this write and earlier ones have set, as the server stored them, by their dotted
    /// paths.
    var own: [String: String]?
    /// The arrays that this write and earlier ones have set, as the app encoded them.
    var arrays: ArrayDigests?
    /// The store's revision when a read first showed it. A read that began before then may still lag behind it.
    var shownNumber: Int?

    /// Notes that the write has set the fields at these paths, and has left this record.
    mutating func noteSet(_ paths: [[String]], in record: RecordFields) {
      let digests = paths.map { ($0.joined(separator: "."), digest(of: record.value(at: $0) ?? .null)) }
      own = (own ?? [:]).merging(digests) { $1 }
    }

    /// The objects around these edits that earlier writes have set, and that only these edits have changed since `old`.
    func ownParents(of edits: [FieldEdit], from old: RecordFields, to new: RecordFields) -> [[String]] {
      let expected = old.applying(edits)
      return edits.flatMap { edit in edit.path.indices.dropFirst().map { Array(edit.path[..<$0]) } }.filter { path in
        hasSet(path, in: old) && expected.value(at: path)?.isStored(as: new.value(at: path) ?? .null) == true
      }
    }

    /// Whether the record still has the value that a write has set at this path.
    func hasSet(_ path: [String], in record: RecordFields) -> Bool {
      own?[path.joined(separator: ".")] == digest(of: record.value(at: path) ?? .null)
    }
  }

  /// What a read's copy of a record is, compared with what the store knows.
  enum Verdict: Sendable, Equatable {
    case current
    /// The store has later values.
    case outdated
    /// It has been deleted since.
    case deleted
  }

  /// For how many seconds a replica or a cache may lag.
  static let lag: TimeInterval = 60

  /// The store's revision when the write ended.
  let number: Int
  /// On the world's clock.
  let date: Date
  /// Whether a read has shown it.
  var isShown: Bool = false
  var effect: Effect = Effect()

  /// Whether a read may still lag behind it.
  func mayBeLagged(at now: Date) -> Bool { !isShown && now.isWithin(Self.lag, after: date) }

  /// Whether a read that began at revision `start` may lag behind it. A later read may have shown it meanwhile.
  func mayBeLagged(byReadSince start: Int, at now: Date) -> Bool {
    (!isShown || start < effect.shownNumber ?? 0) && now.isWithin(Self.lag, after: date)
  }

  /// Notes the values that the record's copies had, and that it no longer has. `new` is nil after a delete.
  ///
  /// A list may leave a key out for good, so one that was absent counts only if it is among those that were `edited`.
  mutating func note(_ copies: [RecordFields], replacedBy new: RecordFields?, edited: Set<String> = []) {
    effect.edited = edited.isEmpty ? nil : edited.union(effect.edited ?? [])
    for copy in copies {
      for key in edited.union(copy.keys) {
        let old = copy.value(at: [key])
        guard new == nil || old ?? .null != new?[key] ?? .null else { continue }
        // A copy that has only what the app sent lacks a key that the server gives as `null`.
        let digests = (old == nil ? [nil, .null] : [old]).map(Self.digest)
        effect.replaced[key] = (effect.replaced[key, default: []].filter { !digests.contains($0) } + digests).suffix(
          300)
      }
    }
    for (key, value) in new ?? [:] {
      let count = effect.replaced[key]?.count
      defer { if edited.contains(key), effect.replaced[key]?.count != count { effect.isUndo = true } }
      effect.replaced[key]?.removeAll { $0 == Self.digest(of: value) || (value == .null && $0 == Self.digest(of: nil)) }
    }
  }

  /// Judges a record in a read that began at revision `start`.
  func verdict(on record: RecordFields, readSince start: Int, now: Date) -> Verdict {
    let behind: Verdict = effect.isDelete ? .deleted : .outdated
    guard start >= number else { return behind }
    guard mayBeLagged(byReadSince: start, at: now) else { return .current }
    let old = oldKeys(in: record)
    // A record with the id of a deleted one and other values is a new one.
    let isOld =
      effect.isDelete ? effect.replaced.keys.allSatisfy { record[$0] == nil || old.contains($0) } : !old.isEmpty
    return isOld ? behind : .current
  }

  /// The keys under which a record has a value from before the write.
  ///
  /// If the record shows each edit, metadata and objects do not count. A write's reply may give those in another form
  /// than a read, as it may give links.
  func oldKeys(in record: RecordFields) -> [String] {
    let old = effect.replaced.filter { $1.contains(Self.digest(of: record.value(at: [$0]))) }.map(\.key)
    let showsEdits = effect.edited?.allSatisfy {
      record.value(at: [$0]) != nil && effect.replaced[$0]?.isEmpty == false && !old.contains($0)
    }
    return showsEdits == true ? old.filter { !$0.hasPrefix("_") && record[$0]?.plainText != nil } : old
  }

  static func digest(of value: JSON?) -> String { value.map { String(Digest.of($0.data), radix: 36) } ?? "" }
}
