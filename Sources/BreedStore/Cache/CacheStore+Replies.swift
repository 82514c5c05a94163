import WebGroundwork

extension CacheStore {
  /// Returns the stored reply, fresh or stale, and counts the read as a use.
  func reply(for key: String, until deadline: LockDeadline? = nil) async throws -> StoredReply? {
    let invalidations = coordinator.invalidations
    return try await read(until: deadline) { database in
      guard var reply = try ReplyTable(database).reply(for: key) else { return nil }
      markReplyAsUsed(key)
      guard let endpoint = reply.endpoint else { return reply }
      try invalidations.loadPendingWritesOnce { try ReplyTable(database).pendingWrites() }
      if invalidations.unsaved.contains(where: { $0.endpoint.overlaps(endpoint) }) { reply.isInvalidated = true }
      return reply
    }
  }

  /// Moves a reply to the end of the eviction order.
  func markReplyAsUsed(_ key: String) { coordinator.recentUses.add(key) }

  /// Stores a reply, after evicting others so that all of them fit in `limit` bytes.
  ///
  /// `old` is what was stored when the request began. If a reply that was requested later has replaced it, that one stays.
  /// - Throws: Also `CacheGeneration.Outdated`.
  func saveReply(_ new: StoredReply, of resource: Resource, over old: StoredReply?, limit: Int) async throws {
    try await writeReplies(since: resource.generation, creates: old == nil) { replies in
      let current = try replies.requestDate(of: resource.key)
      if let current, current != old?.requestedAt, current > new.requestedAt { return }
      try replies.save(checkingForWrites(new, of: resource), for: resource.key, limit: limit)
    }
  }

  /// Stores what a 304 changes, without rewriting the body. It does nothing if `old` has been replaced meanwhile,
  /// because the 304 says nothing about the newer body.
  /// - Throws: Also `CacheGeneration.Outdated`.
  func renewReply(_ old: StoredReply, as new: StoredReply, of resource: Resource) async throws {
    try await writeReplies(since: resource.generation) { replies in
      guard try replies.requestDate(of: resource.key) == old.requestedAt else { return }
      try replies.updateMetadata(of: checkingForWrites(new, of: resource), for: resource.key)
    }
  }

  /// - Throws: Also `CacheGeneration.Outdated`.
  func removeReply(of resource: Resource) async throws {
    guard try await read({ try ReplyTable($0).requestDate(of: resource.key) }) != nil else { return }
    try await writeReplies(since: resource.generation) { try $0.remove(resource.key) }
  }

  /// Evicts replies until they fit in `limit` bytes. It does not wait for another process's lock.
  func shrinkReplies(to limit: Int) async throws {
    let generation = generation(of: .all)
    guard let size = try await read(until: .now, { try ReplyTable($0).byteCount() }), size > limit else { return }
    try await writeReplies(since: generation, until: .now) { try $0.shrink(to: limit) }
  }

  /// Returns the photo that is stored under `key`, or else under the key that was recorded for the breed.
  func photo(for key: String?, breedKey: String) async throws -> Data? {
    try await read { database in
      let replies = ReplyTable(database)
      return try (key.flatMap(replies.reply) ?? replies.photoKey(ofBreed: breedKey).flatMap(replies.reply))?.body
    }
  }

  /// Records which key a breed's photo has. A widget needs this, because it does not have the app's options.
  func recordPhotoKey(_ key: String, for breedKey: String, since generation: CacheGeneration) async throws {
    guard try await read({ try ReplyTable($0).photoKey(ofBreed: breedKey) }) != key else { return }
    try await writeReplies(since: generation) { try $0.setPhotoKey(key, ofBreed: breedKey) }
  }

  /// Marks the reply as invalidated if a write has overlapped its endpoint since it was requested.
  func checkingForWrites(_ reply: StoredReply, of resource: Resource) -> StoredReply {
    var reply = reply
    reply.isInvalidated = resource.endpoint.map { invalidationVersion(of: $0) != resource.invalidationVersion } ?? false
    return reply
  }

  /// Runs `change` in one transaction, after storing what was held in memory: the order of recent uses, which eviction
  /// needs, and any unsaved invalidations, which must not apply to a reply that `change` stores.
  func writeReplies(in file: CacheDatabase, unless cancellation: Cancellation, _ change: (ReplyTable) throws -> Void)
    throws
  {
    let unsaved = coordinator.invalidations.unsaved
    try file.write(unless: cancellation) { database in
      let replies = ReplyTable(database)
      try replies.markAsUsed(coordinator.recentUses.take())
      for write in unsaved {
        try replies.invalidate(write.endpoint)
        try replies.remove(write)
      }
      try change(replies)
    }
    coordinator.invalidations.markAsSaved(unsaved)
  }

  private func writeReplies(
    since generation: CacheGeneration, creates: Bool = false, until deadline: LockDeadline? = nil,
    _ change: @escaping @Sendable (ReplyTable) throws -> Void
  ) async throws {
    try await perform(until: deadline) { file, cancellation in
      try file.requireNoRemoval(since: generation, needsFile: !creates)
      try writeReplies(in: file, unless: cancellation, change)
      try? file.compact(always: false)
    }
  }
}
