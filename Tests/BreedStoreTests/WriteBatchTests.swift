import TestSupport
import Testing

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct WriteBatchTests {
  let harness: Harness
  let repository: BreedRepository
  let paths: [String] = ["notes", "notes/1", "notes/2", "notes/3", "votes"]

  init() async throws {
    harness = try Harness()
    harness.serve(.json("1"))
    repository = harness.repository()
    for path in paths { _ = try await repository.value(Int.self, at: .init(verbatim: path)) }
  }

  /// The paths whose JSON is stale in this process.
  private func stalePaths(in repository: BreedRepository) async throws -> [String] {
    var stale: [String] = []
    for path in paths {
      let url = try repository.url(for: .init(verbatim: path))
      let loader = repository.loader(of: Int.self, at: url, maxAge: .seconds(3600), decoder: nil)
      if await loader.cached()?.isStale == true { stale.append(path) }
    }
    return stale
  }

  /// The paths whose JSON is stale for a process that has only what is on the disk now, as after a kill.
  private func stalePathsOnDisk() async throws -> [String] {
    let other = try Harness()
    try FileManager.default.copyItem(at: harness.file, to: other.file)
    return try await stalePaths(in: other.repository())
  }

  /// SQLite counts the commits in the file's header.
  private func commitCount() throws -> Int {
    try Data(contentsOf: harness.file)[24..<28].reduce(0) { $0 << 8 | Int($1) }
  }

  @Test(arguments: [("notes", 4), ("notes/#", 5), ("cats/#/notes", 5)])
  func aRunOfWritesTakesAFewCommits(path: String, commits: Int) async throws {
    let before = try commitCount()
    try await repository.cacheStore.batchingWrites {
      for number in 1...250 {
        try await repository.send(.post, .init(verbatim: path.replacingOccurrences(of: "#", with: "\(number)")))
        #expect(repository.cacheStore.invalidations.unsaved.count < WriteBatch.unsavedLimit)
      }
    }
    #expect(try commitCount() - before == commits)
    #expect(try harness.database().integer("SELECT count(*) FROM pending_write") == 0)
  }

  @Test(arguments: [false, true]) func eachWriteIsSeenAtOnceAndInTheEndOnlyItsOwnPathIsStale(throwsError: Bool)
    async throws
  {
    try? await repository.cacheStore.batchingWrites {
      try await repository.send(.patch, "notes/1")
      #expect(try await stalePaths(in: repository) == ["notes", "notes/1"])
      #expect(try await stalePathsOnDisk() == ["notes", "notes/1"])
      try await repository.send(.patch, "notes/2")
      #expect(try await stalePaths(in: repository) == ["notes", "notes/1", "notes/2"])
      #expect(try await stalePathsOnDisk() == ["notes", "notes/1", "notes/2", "notes/3"])
      if throwsError { throw CancellationError() }
    }
    #expect(try await stalePathsOnDisk() == ["notes", "notes/1", "notes/2"])
  }

  @Test func aReadBetweenTwoWritesIsFreshUntilTheSecond() async throws {
    try await repository.cacheStore.batchingWrites {
      try await repository.send(.post, "votes")
      _ = try await repository.value(Int.self, at: "votes")
      #expect(try await stalePaths(in: repository) == [])
      try await repository.send(.post, "votes")
      #expect(try await stalePaths(in: repository) == ["votes"])
      #expect(try await stalePathsOnDisk() == ["votes"])
    }
  }

  @Test func observersAreToldOfEachWrite() async throws {
    final class Counter: CacheObserver {
      let count = Locked(0)
      func cacheChanged(_ change: CacheChange) {
        if case .invalidated = change { count.withLock { $0 += 1 } }
      }
    }
    let counter = Counter()
    repository.cacheStore.add(counter)
    try await repository.cacheStore.batchingWrites {
      for number in 1...3 {
        try await repository.send(.post, "votes")
        #expect(counter.count.value == number)
      }
    }
  }

  @Test func writesThatCannotHaveArrivedInvalidateNothing() async throws {
    harness.serve(.error(.notConnectedToInternet))
    await repository.cacheStore.batchingWrites { _ = try? await repository.send(.post, "votes") }
    #expect(try await stalePathsOnDisk() == [])
  }

  @Test func aWriteThatOutlivesItsBatchStaysPending() async throws {
    let gate = Stubs.Gate()
    harness.serve(.status(204).held(by: gate))
    let late = try await repository.cacheStore.batchingWrites {
      let late = Task { for path in ["votes", "notes/1"] { try await repository.send(.post, .init(verbatim: path)) } }
      try await eventually { harness.stubs.requests.last?.method == "POST" }
      return late
    }
    #expect(try await stalePathsOnDisk() == ["votes"])
    gate.open()
    try await late.value
    #expect(try await stalePathsOnDisk() == ["notes", "notes/1", "votes"])
    #expect(try harness.database().integer("SELECT count(*) FROM pending_write") == 0)
  }

  @Test func aPendingWriteThatAnotherProcessRemovedIsNotReliedOn() async throws {
    try await repository.cacheStore.batchingWrites {
      try await repository.send(.post, "votes")
      try harness.database().execute("DELETE FROM pending_write")
      for _ in 0..<2 {
        try await repository.send(.post, "votes")
        #expect(try await stalePathsOnDisk() == ["votes"])
        try harness.database().execute("UPDATE reply SET is_invalidated = 0")
      }
    }
  }

  @Test @MainActor func theBodyRunsOnTheCallersActor() async {
    var count = 0
    await repository.cacheStore.batchingWrites {
      MainActor.assertIsolated()
      count += 1
    }
    #expect(count == 1)
  }
}
