import TestSupport
import Testing

@testable import BreedStore

/// What becomes of a change, given what was observed.
struct RecordRuleTests {
  // MARK: Creates

  @Test(arguments: [
    ("'text': ' Shy '", "'id': 9, 'text': 'SHY'", "", true),
    ("'text': 'a', 'secret': 'b'", "'id': 9, 'text': 'a'", "", true),
    ("'text': 'a', 'cat': 7", "'id': 9, 'text': 'a', 'cat': 7", "cat=7", true),
    ("'secret': 'a', 'cat': 7", "'id': 9, 'cat': 7", "cat=7", false),
    ("'secret': 'a', 'cat_id': 7", "'id': 9, 'cat_id': 7", "cat=7", false),
    ("'text': 'a', 'tag': 'b'", "'id': 9, 'text': 'a', 'tag': 'c'", "", false),
    ("'text': 'a'", "'id': 9", "", false),
    ("'id': 'AB', 'text': 'a'", "'id': 'ab', 'text': 'other'", "", true),
    ("'id': 'AB', 'text': 'a'", "'id': 'cd', 'text': 'a'", "", false),
  ])
  func aNewRecordIsTheCreatesIfItHasItsValuesOrItsID(sent: String, record: String, query: String, isMade: Bool) throws {
    #expect(try CreateRules.isMade(by: Sample.create(sent, in: Sample.list(query)), Sample.fields(record)) == isMade)
  }

  @Test(arguments: [
    ("'text': 'a', 'tag': 'b'", "'text': 'A', 'tag': 'b'", "", true),
    ("'text': 'a', 'tag': 'b'", "'text': 'a'", "", false),
    ("'text': 'a', 'tag': 'b'", "'text': 'a', 'tag': 'c'", "", false),
    ("'text': 'a', 'cat': 7", "'text': 'a'", "cat=7", true),
    ("'cat': 7", "'cat': 7", "cat=7", false),
  ])
  func aRefusedCreateNeedsEveryValueBesidesTheQuery(sent: String, record: String, query: String, isDone: Bool) throws {
    let create = try Sample.create(sent, in: Sample.list(query))
    #expect(try CreateRules.isDuplicate(Sample.fields(record), of: create, own: nil) == isDone)
  }

  enum Doubt: CaseIterable {
    case noEnd, shifted, newRecord, mostAreGone, outsideQuery, succeeded, unknownList
  }

  @Test(arguments: [nil] + Doubt.allCases) func aCreateIsSentAgainOnlyIfNothingIsInDoubt(doubt: Doubt?) throws {
    var post = Sample.post(knownCount: doubt == .unknownList ? nil : 4)
    (post.missedAt, post.hasSucceeded) = (Sample.now, doubt == .succeeded)
    let evidence = CreateRules.ListEvidence(
      hasNewRecord: [.newRecord, .unknownList].contains(doubt), oldCount: doubt == .mostAreGone ? 2 : 3,
      isWhole: doubt != .noEnd, hasShifted: doubt == .shifted, readAt: Sample.now + 60)
    let create = try Sample.create("'cat': 7", in: Sample.list(doubt == .outsideQuery ? "cat=8" : "cat=7&page=1"))
    let verdict = CreateRules.verdict(on: create, post: post, evidence: evidence, now: Sample.now + 60)
    #expect(verdict == (doubt == nil ? .sendAgain : .unconfirmed))
  }

  @Test(arguments: [(nil, 60), (0, 60), (59, 1), (60, nil), (-86_400, 60)] as [(TimeInterval?, TimeInterval?)])
  func absenceNeedsASecondReadAfterTheServerHasHadItsTime(sinceMiss: TimeInterval?, wait: TimeInterval?) throws {
    var post = Sample.post()
    post.missedAt = sinceMiss.map { Sample.now - $0 }
    let verdict = try CreateRules.verdict(
      on: Sample.create("'a': 1"), post: post, evidence: .init(oldCount: 4, isWhole: true, readAt: Sample.now),
      now: Sample.now)
    #expect(verdict == wait.map { .wait($0) } ?? .sendAgain)
  }

  @Test(
    arguments: [
      (60, 45, .wait(45)), (105, 45, .sendAgain), (60, 600, .wait(60)), (120, 600, .unconfirmed),
    ] as [(TimeInterval, TimeInterval, CreateRules.Verdict)])
  func aCachedListCountsFromWhenItWasMade(
    sinceMiss: TimeInterval, age: TimeInterval, verdict: CreateRules.Verdict
  ) throws {
    var post = Sample.post()
    post.missedAt = Sample.now - sinceMiss
    let evidence = CreateRules.ListEvidence(oldCount: 4, isWhole: true, readAt: Sample.now, cachedAt: Sample.now - age)
    #expect(
      try CreateRules.verdict(on: Sample.create("'a': 1"), post: post, evidence: evidence, now: Sample.now) == verdict)
  }

  @Test(
    arguments: [
      ("'a': 'x', 'b': 'y'", "'a': 'old', 'b': 'old'", false, .match),
      ("'a': 'x', 'b': 'y'", nil, false, .match),
      ("'a': 'x', 'b': 'y'", nil, true, .lookalike),
      ("'a': 'x', 'b': 'other'", "'a': 'old', 'b': 'old'", false, .lookalike),
      ("'a': 'x', 'b': 'other'", "'a': 'x', 'b': 'old'", false, .unrelated),
      ("'a': 'x', 'b': 'y', 'c': 2", "'a': 'x', 'b': 'y', 'c': 1", false, .unrelated),
      ("'a': 'other', 'b': 'other'", nil, true, .unrelated),
    ] as [(String, String?, Bool, CreateRules.Likeness)])
  func anOldIDCountsOnlyIfItsRecordHasChangedToWhatWasSent(
    record: String, before: String?, hasOtherCause: Bool, likeness: CreateRules.Likeness
  ) throws {
    let found = try CreateRules.likeness(
      ofOld: Sample.fields(record), to: Sample.create("'a': 'x', 'b': 'y'"),
      before: before.map { [try Sample.fields($0)] } ?? [], hasOtherCause: hasOtherCause)
    #expect(found == likeness)
  }

  @Test(arguments: [4, nil], [false, true]) func aMatchCountsOnlyInAListThatWasKnown(count: Int?, hasNewPaging: Bool)
    throws
  {
    let verdict = try CreateRules.verdict(
      on: Sample.create("'a': 1"), post: Sample.post(knownCount: count),
      evidence: .init(match: Sample.otherRow, hasNewPaging: hasNewPaging), now: Sample.now)
    #expect(verdict == (count != nil && !hasNewPaging ? .done(as: Sample.otherRow) : .unconfirmed))
  }

  @Test(arguments: [(BreedError.Reason.connectionLost, 10.0), (.timedOut, 60), (.serverError, 60)])
  func aServerGetsTenSecondsAfterALostConnectionAndOtherwiseAMinute(reason: BreedError.Reason, time: TimeInterval) {
    #expect(RecordTimes.settlingTime(after: BreedError(reason, "It failed.")) == time)
  }

  @Test(arguments: [
    ("'text': 'a', 'tag': 'b'", "'text': 'a', 'tag': null", "'tag': 'b'"),
    ("'text': 'a', 'tag': 'b'", "'text': 'a', 'tag': ''", "'tag': 'b'"),
    ("'is_done': true", "'isDone': false", "'isDone': true"),
    ("'is_done': true", "'isDone': true", ""),
    ("'text': 'a', 'password': 'b'", "'text': 'a'", ""),
    ("'text': 'a'", "'text': 'rewritten'", ""),
    ("'text': ''", "'text': null", ""),
  ])
  func aFieldThatComesBackEmptyOrRespelledIsSentAgain(sent: String, record: String, again: String) throws {
    let edits = try ResendRules.edits(after: Sample.create(sent), in: Sample.fields(record))
    #expect(try RecordFields().applying(edits) == Sample.fields(again))
  }

  // MARK: Updates and deletes

  @Test(arguments: [
    ("'a': 'old'", "'a': 'new'", "'a': 'old', 'b': 'theirs'", "send a"),
    ("'a': 'old'", "'a': 'new'", "'a': ' OLD '", "send a"),
    ("'a': 1.5", "'a': 2", "'a': '1.50'", "send a"),
    ("'a': ''", "'a': 'new'", "'a': null", "send a"),
    ("'a': 'old'", "'a': 'Old'", "'a': 'old'", "send a"),
    ("'a': 'old'", "'a': 'new'", "'b': 1", "send a"),
    ("", "'a': 'new'", "'a': 'theirs'", "send a"),
    ("'a': 'old'", "'a': 'new'", "'a': 'new'", "send"),
    ("'a': 'old'", "'a': 'new'", "'a': 'NEW'", "send a"),
    ("'a': 1, 'b': 1", "'a': 2, 'b': 2", "'a': 2, 'b': 1", "send b"),
    ("'a': 'old'", "'a': 'new'", "'a': 'theirs'", "conflict a"),
    ("'a': 'old'", "'a': 'new'", "'a': null", "conflict a"),
    ("'a': null", "'a': 'new'", "'a': 'theirs'", "conflict a"),
    ("'a': '007'", "'a': '8'", "'a': '7'", "conflict a"),
    ("'a': [1]", "'a': [1, 2]", "'a': [1, 3]", "conflict a"),
    ("'a': {'x': 1, 'y': 1}", "'a': {'x': 2, 'y': 1}", "'a': {'x': 1, 'y': 3}", "send a.x"),
    ("'a': {'x': 1, 'y': 1}", "'a': {'x': 2, 'y': 1}", "'a': {'x': 3, 'y': 1}", "conflict a.x"),
    ("'a': [{'x': 1, 'y': 1}]", "'a': []", "'a': [{'x': 1}]", "conflict a"),
  ])
  func anUpdateIsSentDoneOrInConflict(old: String, new: String, server: String, expected: String) throws {
    #expect(try words(UpdateRules.verdict(on: Sample.update(old, new), against: Sample.fields(server))) == expected)
  }

  private func words(_ verdict: UpdateRules.Verdict) -> String {
    switch verdict {
    case .send(let edits): (["send"] + edits.map(\.name)).joined(separator: " ")
    case .conflict(let edits): (["conflict"] + edits.map(\.name)).joined(separator: " ")
    }
  }

  @Test(arguments: [
    ("'a': 'old'", "'a': ' new '", "'a': 'NEW'", "arrived", "send"),
    ("", "'a': 'new'", "'a': 'theirs'", "omitted", "conflict a"),
    ("", "'a': 'new'", "'a': null", "omitted", "send a"),
    ("", "'a': 'new'", "'a': 'new'", "omitted", "send"),
    ("", "'a': 'new'", "'a': 'new'", "", "send a"),
    ("'a': 'old'", "'a': 'new'", "'a': 'theirs'", "overwrite", "send a"),
    ("'a': {'x': 1, 'y': 1}", "'a': {'x': 2, 'y': 1}", "'a': null", "", "conflict a"),
    ("'a': {'x': 1, 'y': 1}", "'a': {'x': 2, 'y': 1}", "'a': null", "overwrite", "send a"),
    (
      "'a': {'id': 1, 'x': 1, 'y': 1}", "'a': {'id': 1, 'x': 2, 'y': 1}", "'a': {'id': 2, 'x': 1, 'y': 3}", "",
      "conflict a"
    ),
    (
      "'a': {'id': 1, 'x': 1, 'y': 1}", "'a': {'id': 1, 'x': 2, 'y': 1}", "'a': {'id': 2, 'x': 1, 'y': 1}", "",
      "send a.x"
    ),
  ])
  func aVerdictDependsOnEarlierAttemptsAndOnTheBackend(
    old: String, new: String, server: String, situation: String, expected: String
  ) throws {
    var update = try Sample.update(old, new)
    if situation == "arrived" { update.state = .patched(settlesAt: Sample.now) }
    if situation == "overwrite" { update.list.conventions.conflicts = .overwrite }
    let omitted: Set<String> = situation == "omitted" ? ["a"] : []
    #expect(
      try words(UpdateRules.verdict(on: update, against: Sample.fields(server), omittedKeys: omitted)) == expected)
  }

  @Test(arguments: [
    ("'a': 1", "'a': 2", "'a': 1", true, false), ("'a': 1", "'a': 2", "'a': 1", false, true),
    ("'a': 1", "'a': 2", "'a': 3", true, true), ("'a': 'Long…'", "'a': 'b'", "'a': 'Long…'", true, true),
    ("'a': {'x': 1}", "'a': {'x': 2}", "'a': {'x': 1}", true, true), ("", "'a': 2", "'b': 1", false, true),
    ("", "'a': 2", "'b': 1", true, false),
    ("", "'a': 2", "'created_at': '2027-01-01'", false, true),
  ])
  func aRecordIsReadOnlyIfItsCopyWillNotDo(old: String, new: String, copy: String, isRecent: Bool, needsRead: Bool)
    throws
  {
    #expect(
      try UpdateRules.needsRead(before: Sample.update(old, new), copies: [Sample.fields(copy)], isRecent: isRecent)
        == needsRead)
  }

  @Test(arguments: [
    (404, false, "absent", true), (400, false, "absent", true), (404, true, "found", false),
    (404, false, "refused", true), (400, false, "refused", false), (404, false, "unknown", false),
    (410, true, "unknown", true), (400, true, "unknown", false),
  ])
  func aRefusedDeleteIsDecidedByARead(status: Int, mayHaveArrived: Bool, read: String, isDone: Bool) throws {
    var delete = try Sample.delete()
    if mayHaveArrived { delete.state = .deleted(before: [:]) }
    let findings: [String: RecordFinding] = [
      "absent": .absent, "unknown": .unknown, "found": .found(FoundRecord(fields: [:])),
    ]
    #expect(DeleteRules.isDone(delete, status: status, after: findings[read] ?? .refused) == isDone)
  }

  @Test(
    arguments: [
      (404, true, "", true), (400, true, "", nil), (404, false, "", nil), (404, false, "?done=true", false),
      (404, false, "?workspace=a", nil),
    ] as [(Int, Bool, String, Bool?)])
  func aRefusedDeleteIsDecidedAtOnceIfAReadCannotHelp(status: Int, mayHaveArrived: Bool, query: String, isDone: Bool?)
    throws
  {
    var delete = try Sample.delete("'done': true")
    delete.list.itemsLink += query
    if mayHaveArrived { delete.state = .deleted(before: delete.value) }
    #expect(DeleteRules.isDone(delete, status: status, record: delete.value, wasJustRead: mayHaveArrived) == isDone)
  }

  @Test(arguments: [
    ("'a': 'old'", "'a': 'new'", "'a': 'old'", true),
    ("'a': null", "'a': 'new'", "'a': null", true),
    ("'a': {'x': 1}", "'a': {'x': 2}", "'a': {'x': 1}", true),
    ("'a': 'old'", "'a': null", "'a': 'old'", true),
    ("'a': 'old'", "'a': 'new'", "'a': 'OLD'", false),
    ("'a': 'old'", "'a': 'old '", "'a': 'old'", false),
    ("'a': 'old'", "'a': 'new'", "'a': 'other'", false),
    ("'a': 'old'", "'a': 'new'", "'b': 1", false),
  ])
  func aFieldIsNotSavedOnlyWithExactlyTheReplacedValue(old: String, new: String, reply: String, isUnsaved: Bool) throws
  {
    let unsaved = try UpdateRules.unsaved(Sample.edits(old, new), in: Sample.fields(reply), before: Sample.fields(old))
    #expect(unsaved.isEmpty != isUnsaved)
  }

  @Test(arguments: [("'a': 'X', 'new': 1", true), ("'id': 1", true), ("'a': 'y'", false), ("'a': null", false)])
  func aDeleteIsRepeatedOnlyForARecordThatIsUnchanged(record: String, isUnchanged: Bool) throws {
    #expect(
      try DeleteRules.isUnchanged(Sample.fields(record), since: Sample.fields("'id': 1, 'a': 'x'")) == isUnchanged)
  }

  @Test(arguments: [
    ("absent", false, false, DeleteRules.Step.done), ("absent", true, false, .sendThoughAbsent),
    ("absent", false, true, .send), ("unknown", false, false, .send), ("x", false, false, .send),
    ("y", false, false, .unconfirmed),
  ])
  func aReadDecidesWhetherADeleteIsRepeated(read: String, hasCookie: Bool, isNew: Bool, step: DeleteRules.Step) throws {
    var delete = try Sample.delete("'a': 'x'")
    (delete.state, delete.cookieNames) = (.deleted(before: delete.value), hasCookie ? ["session"] : nil)
    let finding =
      ["absent": RecordFinding.absent, "unknown": .unknown][read] ?? .found(FoundRecord(fields: ["a": .text(read)]))
    #expect(DeleteRules.step(for: delete, after: finding, mayBeUnlisted: isNew) == step)
  }

  @Test(arguments: [
    ("absent", 404, "", "absent"), ("absent", 502, "", "thrown"), ("unknown", 404, "", "unknown"),
    ("unknown", 404, "limit=5", "absent"), ("refused", 403, "", "refused"), ("refused", 200, "", "thrown"),
  ])
  func aRecordsURLAndItsListDecideTogether(listed: String, status: Int, query: String, result: String) {
    let findings: [String: RecordFinding] = ["absent": .absent, "unknown": .unknown]
    let reasons: [Int: BreedError.Reason] = [404: .notFound, 403: .unauthorized]
    let failure = BreedError(
      code: .httpStatus, reason: reasons[status] ?? .serverError, message: "", httpStatus: status,
      isRetryable: reasons[status] == nil)
    let finding = try? FindingRules.finding(findings[listed] ?? .refused, after: failure, query: query)
    #expect(finding.map { "\($0)" } ?? "thrown" == result)
  }

  @Test(arguments: [("3", true, 1), ("3", false, 0), ("[1, 2, 3]", true, 0)])
  func aListThatAFormHasReducedToOneValueIsSentAgain(returned: String, wasForm: Bool, count: Int) throws {
    let (create, record) = try (Sample.create("'pages': [1, 2, 3]"), Sample.fields("'pages': \(returned)"))
    #expect(ResendRules.edits(after: create, in: record, wasForm: wasForm).count == count)
  }

  // MARK: Merging

  private func change(_ kind: UnsentChange.Kind, to value: Int) throws -> RecordChange {
    switch kind {
    case .create: try Sample.create("'a': \(value)")
    case .update: try Sample.update("'a': \(value - 1)", "'a': \(value)")
    case .delete: try Sample.delete()
    }
  }

  @Test(arguments: [
    (UnsentChange.Kind.create, UnsentChange.Kind.update, "adjacent", "one"), (.update, .update, "adjacent", "one"),
    (.create, .update, "apart", "separate"), (.update, .update, "apart", "separate"),
    (.create, .update, "refused", "one"), (.update, .update, "refused", "one"),
    (.create, .delete, "adjacent", "nothing"), (.create, .delete, "apart", "nothing"),
    (.create, .delete, "refused", "nothing"), (.update, .delete, "adjacent", "separate"),
    (.update, .delete, "apart", "separate"), (.update, .delete, "refused", "second"),
    (.create, .update, "cycle", "separate"), (.create, .update, "arrived", "separate"),
    (.create, .delete, "arrived", "separate"), (.update, .update, "arrived", "separate"),
    (.update, .delete, "arrived", "separate"),
  ])
  func twoChangesOfARecordMergeOnlyWhereTheOrderIsKept(
    first: UnsentChange.Kind, second: UnsentChange.Kind, place: String, expected: String
  ) throws {
    var earlier = try change(first, to: 1)
    if place == "arrived" {
      earlier.state = first == .create ? .posted(post: Sample.post()) : .patched(settlesAt: Sample.now)
    }
    let situation = MergeRules.Situation(
      areAdjacent: !["apart", "refused"].contains(place), hasFirstFailed: place == "refused",
      wouldMakeCycle: place == "cycle")
    let result = try MergeRules.merge(earlier, change(second, to: 2), in: situation)
    #expect("\(result)".prefix { $0 != "(" } == expected)
  }

  @Test func mergingAppliesFieldsAndTakesANewIdempotencyKey() throws {
    let update = try Sample.update("'a': 0, 'b': 1, 'c': 1", "'a': 0, 'b': 2")
    let result = try MergeRules.merge(Sample.create("'a': 1, 'b': 1, 'c': 1"), update, in: .init(areAdjacent: true))
    let both: RecordChange? = if case .one(let both) = result { both } else { nil }
    #expect(try both?.value == Sample.fields("'a': 1, 'b': 2") && both?.idempotencyKey == update.idempotencyKey)
  }

  @Test func aRetryAfterAConflictReplacesTheServersValueAndNoLaterOne() throws {
    var update = try Sample.update("'a': 'old'", "'a': 'mine'")
    update.state = .conflict(server: try Sample.fields("'a': 'theirs'"))
    let retried = MergeRules.retried(update)
    let verdicts = try ["'a': 'theirs'", "'a': 'later'"].map {
      try UpdateRules.verdict(on: retried, against: Sample.fields($0))
    }
    #expect(verdicts == [.send(retried.edits), .conflict(retried.edits)])
  }

  @Test(arguments: [false, true]) func aRetryRepeatsAPostOnlyIfThePersonWasToldOfTheDoubt(wasTold: Bool) throws {
    var (create, post) = (try Sample.create("'a': 1"), Sample.post())
    post.failedAt = wasTold ? Sample.now : nil
    create.post = post
    #expect(MergeRules.retried(create).mayHaveArrived != wasTold)
  }
}
