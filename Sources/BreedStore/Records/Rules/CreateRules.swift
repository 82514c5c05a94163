import WebGroundwork

/// What becomes of a create, given what its list shows. These are functions of their arguments alone.
enum CreateRules {
  /// What a read of its list shows of a create that may have arrived.
  struct ListEvidence: Sendable {
    /// A record in the list that is new, and has the values that were sent.
    var match: RowID?
    /// Whether the list has a new record that this queue did not create.
    var hasNewRecord: Bool = false
    /// How many of the records from before the POST it still has.
    var oldCount: Int = 0
    /// Whether the read reached an end that the server stated or that probes found, and left nothing out.
    var isWhole: Bool = false
    /// Whether the list shifted during the read.
    var hasShifted: Bool = false
    /// When the read began; nil if the server has refused it.
    var readAt: Date?
    /// When the oldest of the pages that an HTTP cache served was made; nil if no page came from a cache.
    var cachedAt: Date?
    /// Whether it showed a record as it was before one of this queue's writes, or lacked one that it created.
    var isLagging: Bool = false
    /// Whether its paging was found only after the POST, so that old records look new.
    var hasNewPaging: Bool = false
    /// For a list that the store had only in part, by how much its stated total has grown since the POST was sent.
    var growth: Int?
    /// For such a list, the record with the values that were sent, if it is the newest one.
    var newestMatch: RowID?
    /// For such a list, whether its newest record is an old one, or is nothing like the one that was sent.
    var isNewestUnrelated: Bool = false
  }

  enum Verdict: Sendable, Equatable {
    case done(as: RowID)
    case sendAgain
    /// The list is to be read again after this many seconds.
    case wait(TimeInterval)
    case unconfirmed
  }

  private static let ownerKeys: Set<String> = ["user", "username", "owner", "author", "creator", "createdby"]
  /// How many POSTs a create may have if they get server errors, although its list lacks it. A server may fail after
  /// it has stored a record that its list does not show, such as one that awaits approval.
  static let postLimit: Int = 3

  /// Whether a new record is the one that a create has made.
  static func isMade(by create: RecordChange, _ record: RecordFields) -> Bool {
    let sent = create.plainValue
    if let chosen = create.list.id(of: sent)?.scalarText {
      return create.list.id(of: record)?.scalarText?.lowercased() == chosen.lowercased()
    }
    let filter = ListFilter(query: create.list.query)
    // After a success the record is known to be there, so it may be one in which the server has dropped a field.
    let dropped =
      create.post?.hasSucceeded != true
      ? [:]
      : sent.filter { key, value in
        !value.isEmpty && record.value(for: key, of: sent)?.isEmpty == true
      }
    let keys = sent.filter { dropped[$0.key] == nil }.keysStored(in: record) ?? []
    let telling = keys.filter { !filter.selects(by: $0) }
    guard telling.count > dropped.count else { return false }
    // Files cannot be compared, so someone else's record may differ from this one in nothing but its file. A record
    // with a file is therefore taken only if the POST had one, and a text that was typed agrees too.
    // A record that lacks the file's key may give its file under another, so it needs such a text as well.
    let files = create.uploads.keys.map { record.value(for: $0) }
    guard files.contains(where: { $0?.isEmpty != true }), create.post?.hasSucceeded != true else { return true }
    return (create.post?.hasFiles == true || files.allSatisfy { $0?.isEmpty != false })
      && telling.contains { sent[$0]?.isTypedText == true }
  }

  /// Whether a record may be the one that a create has made, with values that the server has rewritten.
  static func resembles(_ record: RecordFields, _ create: RecordChange) -> Bool {
    let filter = ListFilter(query: create.list.query)
    let sent = create.plainValue.filter { $1.scalarText != nil && !$1.isEmpty && !filter.selects(by: $0) }
    return sent.isEmpty
      || sent.contains { key, value in
        record.value(for: key, of: sent).map { !$0.isEmpty && value.resembles($0) } ?? true
      }
  }

  /// How far a record counts as the one that a create has made.
  enum Likeness: Sendable, Equatable {
    case unrelated
    /// The record is not certainly the one that was created, but is similar enough that the create may have arrived.
    case lookalike
    case match
  }

  /// Judges a record whose id the store knew when the POST left, since a server may reuse an id.
  /// - Parameters:
  ///   - record: The record as a read gives it.
  ///   - create: The create that may have arrived.
  ///   - before: The forms in which the store has had it. There is none once it has left the lists.
  ///   - hasOtherCause: Whether it may have those values for another reason: an update of it may have arrived, or it
  ///     may always have had them.
  /// - Returns: `match` only if it has changed to the values that were sent.
  static func likeness(
    ofOld record: RecordFields, to create: RecordChange, before: [RecordFields], hasOtherCause: Bool
  ) -> Likeness {
    // A copy may have keys that were only sent, and a key that the read lacks shows no change.
    let before = before.map { copy in copy.filter { record.key(for: $0.key, of: copy) != nil } }
    if !hasOtherCause, isMade(by: create, record), !before.contains(where: { isMade(by: create, $0) }) {
      // A record that had the texts before has only been edited, as when someone has unticked it.
      let texts = create.plainValue.filter(\.value.isTypedText)
      return before.contains { texts.keysStored(in: $0) != nil } ? .lookalike : .match
    }
    let wasAlike = !before.isEmpty && before.allSatisfy { isAlike($0, create) }
    return isAlike(record, create) && !wasAlike ? .lookalike : .unrelated
  }

  /// Whether a record has at least half of the values that were sent, besides the list's query.
  private static func isAlike(_ record: RecordFields, _ create: RecordChange) -> Bool {
    let filter = ListFilter(query: create.list.query)
    let sent = create.plainValue.filter { !$0.value.isEmpty && !filter.selects(by: $0.key) }
    let count = sent.count { key, value in record.value(for: key, of: sent).map(value.isStored) == true }
    return isMade(by: create, record) || (count > 0 && count * 2 >= sent.count)
  }

  /// Whether a record may be the one that a create has made, and that someone has since moved out of its list's filter.
  static func mayHaveLeftList(_ record: RecordFields, after create: RecordChange) -> Bool {
    let created = CopyRules.creation(of: record).flatMap(JSON.date) ?? .distantFuture
    guard let post = create.post, created > post.date - RecordTimes.clockError else { return false }
    let filter = ListFilter(query: create.list.query)
    let rest = record.filter { !filter.selects(by: $0.key) }
    // Whoever has moved it may have edited it too.
    let texts = create.plainValue.filter { $1.isTypedText && rest.key(for: $0) != nil }
    let alikeCount = texts.count { key, text in rest.value(for: key).map { !$0.isEmpty && text.resembles($0) } == true }
    let hasNothingElse = create.plainValue.allSatisfy { $1.isEmpty || filter.selects(by: $0) }
    return hasNothingElse || isMade(by: create, rest) || alikeCount * 2 > texts.count
  }

  /// Whether a refusal says that the server already has such a record. A record may be refused for its stock or a quota
  /// too, and an equal one in the list is then an earlier order.
  static func reportsDuplicate(_ refusal: BreedError) -> Bool {
    let text = String(decoding: refusal.body ?? Data(), as: UTF8.self).lowercased()
    return [400, 409].contains(refusal.httpStatus) && ["unique", "duplicate", "already"].contains(where: text.contains)
  }

  /// Whether a record is what a refused create was meant to make: it has every value that was sent, besides the query,
  /// and is the person's own. `own` is a record that this queue has created.
  static func isDuplicate(_ record: RecordFields, of create: RecordChange, own: RecordFields?) -> Bool {
    let filter = ListFilter(query: create.list.query)
    let sent = create.plainValue.filter { !$0.value.isEmpty && !filter.selects(by: $0.key) }
    return !sent.isEmpty && create.plainValue.keysStored(in: record).map(Set(sent.keys).isSubset) == true
      && record.allSatisfy { key, value in
        // Any other text, number or object may say whose the record is.
        let isNeutral =
          value.isEmpty || value.text.flatMap(JSON.date) != nil || [.flag(true), .flag(false)].contains(value)
          || key.isSpelling(of: create.list.idKey) || filter.selects(by: key)
          || create.value.keys.contains { key.isSpelling(of: $0) || key.isSpelling(of: $0.relationName ?? $0) }
        return isNeutral || own?[key]?.elementID ?? own?[key] == value.elementID ?? value
      }
  }

  /// The fields that a create has sent, and that a record lacks, as a list's summary may.
  static func uncompared(of create: RecordChange, in record: RecordFields) -> RecordFields {
    let sent = create.plainValue
    return hasUniqueID(create) ? [:] : sent.filter { !$1.isEmpty && record.value(for: $0, of: sent) == nil }
  }

  /// The keys under which a record has a value that a create has not sent. None counts if the record is certainly the
  /// create's.
  static func addedKeys(in record: RecordFields, to create: RecordChange) -> [String] {
    guard !hasUniqueID(create), create.post?.hasSucceeded != true else { return [] }
    return record.filter { key, value in
      !value.isEmpty && value.plainText != nil && create.value.value(for: key)?.isEmpty != false
        && create.value.key(for: key + "_id") == nil
    }.map(\.key)
  }

  /// Whether a record that matches a create in its list is still that create's, with all that is known of it.
  /// - Parameters:
  ///   - record: The record as its list gives it.
  ///   - whole: The record as its own URL gives it, if that was read.
  ///   - create: The create that may have arrived.
  ///   - own: A record that this queue has created.
  /// - Returns: False if it is another person's, has another value, or is too unspecific to show that it is the one.
  static func confirms(_ record: RecordFields, whole: RecordFields?, _ create: RecordChange, own: RecordFields?) -> Bool
  {
    let sent = create.plainValue
    guard !hasUniqueID(create) else { return true }
    let isOthers = owners(of: record, besides: create).contains { key, owner in
      own?[key].map { !$0.isEmpty && $0.elementID ?? $0 != owner } == true
    }
    let rest = uncompared(of: create, in: record)
    let all = record.merging(whole ?? [:]) { listed, _ in listed }
    let isCertain = create.post?.hasSucceeded == true
    // With an id that the app has chosen, the list's values have not been compared yet. A text to which the server has
    // added a remark in brackets still counts.
    let hasID = create.list.id(of: sent) != nil
    let agrees = (hasID ? sent : rest).allSatisfy { key, value in
      guard let stored = all.value(for: key, of: sent) else { return true }
      let isExtended =
        hasID && value.isTypedText && value.text.map { stored.text?.hasPrefix($0 + " (") == true } == true
      return value.isStored(as: stored) || isExtended || (isCertain && value.resembles(stored))
    }
    guard !isOthers, agrees else { return false }
    return isCertain || uncompared(of: create, in: all).isEmpty
      || sent.contains { $1.isTypedText && all.value(for: $0, of: sent) != nil }
  }

  /// Whether the app has chosen an id that no other device would choose, unlike a day or a name.
  private static func hasUniqueID(_ create: RecordChange) -> Bool {
    create.list.id(of: create.plainValue)?.isRandomID == true
  }

  /// The fields in which the server has said whose a record is, with an object reduced to its id.
  private static func owners(of record: RecordFields, besides create: RecordChange) -> RecordFields {
    let filter = ListFilter(query: create.list.query)
    return record.filter { key, value in
      let name = key.looseKey.hasSuffix("id") ? String(key.looseKey.dropLast(2)) : key.looseKey
      return ownerKeys.contains(name) && !value.isEmpty && create.value.key(for: key) == nil && !filter.selects(by: key)
    }.mapValues { $0.elementID ?? $0 }
  }

  static func verdict(on create: RecordChange, post: RecordChange.Post, evidence: ListEvidence, now: Date)
    -> Verdict
  {
    if evidence.growth == 1, let match = evidence.newestMatch { return .done(as: match) }
    if let match = evidence.match {
      return post.knownCount != nil && !evidence.hasNewPaging ? .done(as: match) : .unconfirmed
    }
    // A write is taken to lag for a minute at most, so this wait ends.
    if evidence.isLagging { return .wait(RecordTimes.shortSettlingTime) }
    let hasMostOld = evidence.oldCount * 2 > post.knownCount ?? -1 || post.knownCount == 0
    let showsAbsence =
      evidence.isWhole
      && ((evidence.growth == 0 && evidence.isNewestUnrelated) || (hasMostOld && !evidence.hasNewRecord))
      && post.hasLookalike != true
      && (post.hasSucceeded || ListFilter(query: create.decidingList.query).admits(create.value))
    // In a list that was known, a later read may still find the record.
    guard let readAt = evidence.readAt, showsAbsence || post.knownCount != nil else { return .unconfirmed }
    guard let missedAt = post.missedAt, missedAt <= now else { return .wait(post.settlingTime) }
    // A list that lacks the record proves something only if the server made that reply after it must have finished with
    // the POST.
    let settledAt = missedAt + post.settlingTime
    let missing = settledAt.timeIntervalSince(min(readAt, evidence.cachedAt ?? readAt))
    guard missing <= 0 else {
      return readAt < settledAt + RecentWrite.lag ? .wait(min(missing, post.settlingTime)) : .unconfirmed
    }
    return showsAbsence && !post.hasSucceeded && !evidence.hasShifted ? .sendAgain : .unconfirmed
  }
}
