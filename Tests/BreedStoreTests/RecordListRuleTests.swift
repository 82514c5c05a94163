import TestSupport
import Testing

@testable import BreedStore

/// What a list shows, given its copies, the latest writes and the unsent changes.
struct RecordListRuleTests {
  @Test(arguments: [
    ("", "'a': 1", true), ("done=true", "'done': true", true), ("done=1", "'done': true", true),
    ("done=true", "'done': false", false), ("cat=7&done=true", "'cat': 7, 'done': false", false),
    ("cat=7", "'cat_id': 7", true), ("cat=7", "'cat': {'id': 7}", true), ("cat_id=7", "'catId': '7'", true),
    ("cat=eq.7", "'cat': 7", true), ("cat=is.null", "'cat': null", true), ("tag=a%20b", "'tag': 'a b'", true),
    ("tags=2", "'tags': [1, 2]", true), ("ordering=-a&page%5Bsize%5D=5&per_page=9", "'a': 1", true),
    ("size=large", "'size': 'small'", false), ("search=a", "'text': 'a'", false), ("cat=7", "'cat': 77", false),
    ("cat=7", "'cat': '/api/cats/7/'", true), ("cat=7", "'cat': '1/7'", false),
  ])
  func aListAdmitsARecordWithTheValuesOfItsQuery(query: String, record: String, isAdmitted: Bool) throws {
    #expect(try ListFilter(query: query).admits(Sample.fields(record)) == isAdmitted)
  }

  @Test(arguments: [
    ("done=false", "'done': false", "'done': true", true), ("done=false", "'done': false", "", true),
    ("done=false", "'done': false, 'a': 1", "'done': false, 'a': 2", false),
    ("done=false&search=a", "'done': false", "'done': true", true),
    ("text=sh", "'text': 'shy'", "'text': 'bold'", false),
  ])
  func aRowLeavesWhenAFieldLosesTheValueOfTheQuery(query: String, old: String, new: String, leaves: Bool) throws {
    #expect(try ListFilter(query: query).isLeft(from: Sample.fields(old), to: Sample.fields(new)) == leaves)
  }

  @Test(arguments: [
    ("create", false, ["done=false", ""]), ("tick", false, ["done=true", ""]), ("delete", false, []),
    ("tick", true, ["done=false", "done=true", ""]), ("delete", true, ["done=false", ""]),
  ])
  func aChangeShowsInTheListsThatItFits(name: String, hasFailed: Bool, queries: [String]) throws {
    let (home, old) = (Sample.list("done=false"), "'done': false")
    let change =
      try name == "create"
      ? Sample.create(old, in: home)
      : name == "tick" ? Sample.update(old, "'done': true", in: home) : Sample.delete(old, in: home)
    var queued = QueuedChange(change)
    queued.action.error = hasFailed ? BreedError(.other, "It was refused.") : nil
    let showing = try ["done=false", "done=true", "search=a", ""].filter { query in
      let copy = try name != "create" && ["done=false", ""].contains(query) ? Sample.fields(old) : nil
      return RowOverlay(at: Sample.list(query)).lay([queued], over: copy).fields != nil
    }
    #expect(showing == queries)
  }

  @Test func aNewRowShowsInItsOwnListWhateverTheQueryAndInNoListOfAnotherPath() throws {
    let home = Sample.list("search=b", path: "cats/7/notes")
    let changes = try [Sample.create("'a': 1, 'b': 1", in: home), Sample.update("'a': 1", "'a': 2", in: home)]
    let shown = [home, Sample.list(path: "cats/8/notes"), Sample.list()].map {
      RowOverlay(at: $0).lay(changes.map { QueuedChange($0) }, over: nil).fields
    }
    #expect(try shown == [Sample.fields("'a': 2, 'b': 1"), nil, nil])
  }

  @Test(arguments: [
    ("'a': 'old'", 5, 0.0, RecentWrite.Verdict.outdated), ("'a': 'old'", 5, 59, .outdated),
    ("'a': 'old'", 5, 60, .current), ("'a': 'old'", 5, -86_400, .current), ("'a': 'new', 'b': 2", 5, 0, .current),
    ("'a': 'theirs'", 5, 0, .current), ("'a': 'theirs'", 4, 0, .outdated), ("'a': 'old'", 4, 3600, .outdated),
  ])
  func aReadIsBehindAWriteIfItBeganBeforeOrShowsTheOldValueWithinAMinute(
    record: String, start: Int, age: TimeInterval, verdict: RecentWrite.Verdict
  ) throws {
    var write = RecentWrite(number: 5, date: Sample.now)
    try write.note([Sample.fields("'a': 'old', 'b': 1")], replacedBy: Sample.fields("'a': 'new', 'b': 1"))
    #expect(try write.verdict(on: Sample.fields(record), readSince: start, now: Sample.now + age) == verdict)
    write.isShown = true
    #expect(try write.verdict(on: Sample.fields(record), readSince: 5, now: Sample.now + age) == .current)
  }

  @Test(arguments: [("'id': 1, 'a': 'old'", RecentWrite.Verdict.deleted), ("'id': 1, 'a': 'other'", .current)])
  func aRecordWithADeletedOnesIDIsNewIfItHasOtherValues(record: String, verdict: RecentWrite.Verdict) throws {
    var write = RecentWrite(number: 5, date: Sample.now, effect: .init(isDelete: true))
    try write.note([Sample.fields("'id': 1, 'a': 'old'")], replacedBy: nil)
    #expect(try write.verdict(on: Sample.fields(record), readSince: 5, now: Sample.now) == verdict)
  }

  @Test(arguments: [3, 150, nil]) func aCopyOfAQueueFollowsItsUpdates(touchedCount: Int?) {
    var (random, contents, queue) = (SeededGenerator(seed: 1), QueueContents(), [Int: QueuedAction]())
    for _ in 0..<30 {
      let (before, touched) = (queue, Set((0..<(touchedCount ?? 20)).map { _ in random.below(400) }))
      for position in touched.sorted() where random.below(4) > 0 {
        var action = QueuedAction(key: nil, body: Data())
        (action.position, action.error) = (position, random.below(3) == 0 ? BreedError(.other, "It failed.") : nil)
        queue[position] = random.below(3) == 0 ? nil : action
      }
      let all = queue.values.sorted { $0.position < $1.position }
      let (old, new) = contents.apply(
        touchedCount == nil
          ? QueueUpdate(actions: all)
          : QueueUpdate(touched: touched, actions: all.filter { touched.contains($0.position) }))
      #expect(contents.actions == all && contents.failedCount == all.count { $0.error != nil })
      #expect(new == all.filter { before[$0.position] != $0 })
      #expect(Set(old.map(\.id)) == Set(before.values.filter { queue[$0.position] != $0 }.map(\.id)))
    }
  }
}
