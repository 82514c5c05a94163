import WebGroundwork

extension CacheStore {
  /// Returns the stored reply, fresh or stale, and counts the read as a use. JSON with no owner becomes the reader's.
  func reply(of resource: Resource, until deadline: LockDeadline? = nil) async throws -> StoredReply? {
    try await perform(until: deadline, isBrief: true) { file, _ in
      let hasUnnotedWrite = file.directory?.hasUnnotedWrite == true
      let reply: StoredReply? = try file.read { database in
        guard var reply = try ReplyTable(database).reply(of: resource) else { return nil }
        markReplyAsUsed(reply.key)
        if try hasUnnotedWrite || hasUnfinishedWrite(to: reply.endpoint, in: database) { reply.isInvalidated = true }
        return reply
      }
      // A cache that cannot be written is still read.
      if reply?.isUnowned == true { try? file.write { try ReplyTable($0).claimUnowned(for: resource) } }
      return reply
    }
  }

  /// Moves a reply to the end of the eviction order.
  func markReplyAsUsed(_ key: String) { coordinator.recentUses.add(key) }

  /// Stores a reply, after evicting others so that all of them fit in `limit` bytes. Returns whether a write may have
  /// changed it since it was requested.
  ///
  /// `old` is what was stored when the request began. If a reply that was requested later has replaced it, that one stays.
  /// If a 304 has confirmed it, its body is not written again.
  /// - Throws: Also `CacheGeneration.Outdated`.
  func saveReply(_ new: StoredReply, of resource: Resource, over old: StoredReply?, isConfirmed: Bool, limit: Int)
    async throws -> Bool
  {
    try await writeReplies(since: resource.generation, creates: old == nil) { database in
      let replies = ReplyTable(database)
      var new = new
      new.isInvalidated =
        try hasWrite(overlapping: new.endpoint, since: resource)
        || ChangeTable(database).hasWrite(overlapping: new.endpoint, since: resource.generation.stored ?? .init())
      let current = try replies.requestDate(of: new.key)
      if isConfirmed, old?.key == new.key {
        // A 304 says nothing about a body that has replaced the one that it confirmed.
        if current == old?.requestedAt { try replies.updateMetadata(of: new, by: resource.owner) }
      } else if current == old?.requestedAt || current ?? .distantPast <= new.requestedAt {
        // A photo that is shared now would be hidden by the account's own copy.
        if new.key != resource.key { try replies.remove(resource.key) }
        try replies.save(new, by: resource.owner, isPhoto: resource.policy.isPhoto, limit: limit)
      }
      // A batch in another process saves its invalidations later, and its writes may have ended meanwhile.
      return try new.isInvalidated || hasWriteOfAnotherProcess(to: new.endpoint, in: database)
    }
  }

  /// - Throws: Also `CacheGeneration.Outdated`.
  func removeReply(of resource: Resource) async throws {
    try await removeReplies([resource.key, resource.sharedKey].compactMap { $0 }, since: resource.generation)
  }

  /// - Throws: Also `CacheGeneration.Outdated`.
  func removeReplies(_ keys: [String], since generation: CacheGeneration) async throws {
    guard try await read({ try keys.compactMap(ReplyTable($0).requestDate).first }) != nil else { return }
    try await writeReplies(since: generation) { try keys.forEach(ReplyTable($0).remove) }
  }

  /// Evicts replies until they fit in `limit` bytes. It does not wait for another process's lock.
  func shrinkReplies(to limit: Int) async throws {
    let generation = generation()
    guard let size = try await read(until: .now, { try ReplyTable($0).byteCount() }), size > limit else { return }
    try await writeReplies(since: generation, until: .now) { try ReplyTable($0).shrink(to: limit) }
  }

  /// Returns the first photo that is stored, whoever fetched it: that of `key`, or else of a key recorded for the breed.
  func photo(for key: String?, breedKeys: [String], scope: String) async throws -> Data? {
    try await read { database in
      let replies = ReplyTable(database)
      let keys = try [key].compactMap { $0 } + breedKeys.compactMap(replies.photoKey)
      return try keys.flatMap { [PhotoSource.privateKey($0, scope: scope), $0] }.compactMap(replies.body).first
    }
  }

  /// Records which key a breed's photo has. A widget needs this, because it does not have the app's options.
  func recordPhotoKey(_ key: String, for breedKey: String, since generation: CacheGeneration) async throws {
    guard try await read({ try ReplyTable($0).photoKey(ofBreed: breedKey) }) != key else { return }
    try await writeReplies(since: generation) { try ReplyTable($0).setPhotoKey(key, ofBreed: breedKey) }
  }

  /// Whether this process has written to `endpoint` since the resource's load began.
  func hasWrite(overlapping endpoint: Endpoint, since resource: Resource) -> Bool {
    invalidations.lastWrite(overlapping: endpoint, after: resource.lastWrite) > resource.lastWrite
  }

  /// Runs `change` in one transaction, after storing what was held in memory: the order of recent uses, which eviction
  /// needs, and any unsaved invalidations.
  func writeReplies<Value>(
    in file: CacheDatabase, unless cancellation: Cancellation, _ change: (Database) throws -> Value
  ) throws -> Value {
    let unsaved = invalidations.unsaved
    let value = try file.write(unless: cancellation) { database in
      try ReplyTable(database).markAsUsed(coordinator.recentUses.take())
      try ChangeTable(database).finish(unsaved)
      return try change(database)
    }
    invalidations.markAsSaved(unsaved)
    return value
  }

  private func writeReplies<Value: Sendable>(
    since generation: CacheGeneration, creates: Bool = false, until deadline: LockDeadline? = nil,
    _ change: @escaping @Sendable (Database) throws -> Value
  ) async throws -> Value {
    try await perform(until: deadline) { file, cancellation in
      try file.requireNoRemoval(since: generation, needsFile: !creates)
      let value = try writeReplies(in: file, unless: cancellation) { database in
        try database.requireNoRemoval(since: generation)
        return try change(database)
      }
      try? file.compact(always: false)
      return value
    }
  }
}
