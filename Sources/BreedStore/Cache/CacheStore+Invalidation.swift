import WebGroundwork

extension CacheStore {
  /// How long to wait for a lock where giving up is safe, and only makes a later read go to the server.
  var shortDeadline: LockDeadline { .now + min(lockTimeout, .seconds(1)) }

  var invalidations: InvalidationLog { coordinator.invalidations }

  /// By when the server is taken to have finished a write whose outcome is unknown now.
  var settlingDate: Date { clock.now + RecordTimes.longSettlingTime }

  /// Runs `body`, in which a write to the server costs the cache no commit of its own.
  ///
  /// This process sees each write as soon as it ends. Other processes count what the writes have in common as stale
  /// until `body` returns, so it should not sleep between them.
  nonisolated(nonsending) func batchingWrites<Value>(_ body: () async throws -> Value) async rethrows -> Value {
    let batch = WriteBatch(cacheID: id)
    do {
      let value = try await WriteBatch.$current.withValue(batch) { try await body() }
      await remove(covers: batch.close())
      return value
    } catch {
      await remove(covers: batch.close())
      throw error
    }
  }

  /// Notes on disk that a write is about to be sent. Until it has ended, other processes count what it overlaps as
  /// stale. If this process is killed, the next one to download anything ends it.
  func beginWrite(to endpoint: Endpoint) async -> PendingWrite {
    var write = PendingWrite(endpoint: endpoint)
    if let batch = WriteBatch.current, batch.cacheID == id, batch.join() { write.batch = batch }
    invalidations.begin(write)
    guard write.batch?.cover(of: endpoint) == nil else { return write }
    do {
      try await perform { [write] file, cancellation in
        let row = write.batch?.widenedCover(for: endpoint) ?? write
        try file.write(unless: cancellation) { try ChangeTable($0).add(row) }
        invalidations.begin(row)
        write.batch?.add(row)
      }
    } catch {
      write.isNoted = false
      try? await perform { file, _ in file.directory?.markUnnotedWrite() }
    }
    return write
  }

  /// Invalidates the replies that overlap the write's endpoint, unless the write cannot have reached the server.
  func endWrite(_ write: PendingWrite, mayHaveArrived: Bool) async {
    if mayHaveArrived { invalidations.end(write, mayHaveArrived: true) }
    // In a task of its own, because a cancelled write may have arrived too.
    await Task {
      let isSaved: Void? = try? await perform(until: shortDeadline) { file, cancellation in
        guard try !isCovered(write, in: file) || invalidations.unsaved.count >= WriteBatch.unsavedLimit else { return }
        guard try file.exists() else { return invalidations.markAsSaved([write]) }
        try writeReplies(in: file, unless: cancellation) { try ChangeTable($0).remove(write) }
      }
      guard mayHaveArrived else { return invalidations.end(write, mayHaveArrived: false) }
      try? await perform { file, _ in
        // Another process may have removed the mark while the write was in flight.
        if isSaved == nil, !write.isNoted { file.directory?.markUnnotedWrite() }
        coordinator.announce(.invalidated(write.endpoint))
      }
    }.value
    await remove(covers: write.batch?.leave() ?? [])
  }

  /// Returns the generation with the file's counts. Call it just before a request whose reply will be stored.
  func noting(_ generation: CacheGeneration) async -> CacheGeneration {
    var generation = generation
    let counts = try? await perform(until: shortDeadline) { [parts = generation.parts] file, cancellation in
      try? invalidateForUnnotedWrite(in: file, unless: cancellation)
      let found = try file.read {
        (try ChangeTable($0).counts(of: parts), try ChangeTable($0).pendingWrites(at: clock.now))
      }
      let ended = Set(invalidations.unsaved.map(\.id))
      for var write in found?.1 ?? [] where !invalidations.isInFlight(write) && !write.isInAnotherProcess {
        guard !ended.contains(write.id) else { continue }
        if write.isAbandoned { write.settlesAt = settlingDate }
        invalidations.end(write, mayHaveArrived: true)
      }
      // Saved now, because afterwards they would count as writes during this request.
      guard found != nil, !invalidations.unsaved.isEmpty else { return found?.0 }
      return (try? writeReplies(in: file, unless: cancellation) { try ChangeTable($0).counts(of: parts) }) ?? found?.0
    }
    generation.stored = counts ?? ChangeTable.Counts()
    return generation
  }

  /// Whether a write that the database does not show as finished may have changed `endpoint`.
  func hasUnfinishedWrite(to endpoint: Endpoint, in database: Database) throws -> Bool {
    try invalidations.unsaved.contains { $0.endpoint.overlaps(endpoint) }
      || hasWriteOfAnotherProcess(to: endpoint, in: database)
  }

  func hasWriteOfAnotherProcess(to endpoint: Endpoint, in database: Database) throws -> Bool {
    try ChangeTable(database).pendingWrites(at: clock.now).contains {
      !invalidations.isInFlight($0) && $0.endpoint.overlaps(endpoint)
    }
  }

  /// Whether the write's batch still has a cover for it on the disk. Clearing the cache removes a cover, and so does a
  /// process that takes this one for dead. The batch's next write then adds a new one.
  private func isCovered(_ write: PendingWrite, in file: CacheDatabase) throws -> Bool {
    guard let batch = write.batch, let cover = batch.cover(of: write.endpoint) else { return false }
    if try file.read({ try ChangeTable($0).isPending(cover) }) == true { return true }
    batch.remove(cover)
    invalidations.end(cover, mayHaveArrived: false)
    return false
  }

  /// Saves the invalidations of a batch's writes in the transaction that removes its covers. If that fails, the covers
  /// count as those of a process that was killed.
  private func remove(covers: [PendingWrite]) async {
    guard !covers.isEmpty else { return }
    await Task {
      try? await perform(until: shortDeadline) { file, cancellation in
        guard try file.exists() else { return }
        try writeReplies(in: file, unless: cancellation) { try covers.forEach(ChangeTable($0).remove) }
      }
    }.value
    for cover in covers { invalidations.end(cover, mayHaveArrived: false) }
  }

  /// The folder's mark does not say where the write went, so every reply is invalidated before the mark is removed.
  private func invalidateForUnnotedWrite(in file: CacheDatabase, unless cancellation: Cancellation) throws {
    guard let directory = file.directory, directory.hasUnnotedWrite, !invalidations.hasWriteInFlight else { return }
    if try file.exists() { try file.write(unless: cancellation) { try ChangeTable($0).invalidateEverything() } }
    directory.unmarkUnnotedWrite()
  }
}
