extension CacheStore {
  func usage() async throws -> BreedCache.Usage {
    try await perform { file, _ in
      var usage = BreedCache.Usage()
      try file.read { database in
        usage.feeds = try FeedTable.summaries(in: database)
        usage.photoCount = try ReplyTable(database).photoCount()
        usage.photoBytes = try ReplyTable(database).photoBytes()
      }
      usage.bytesOnDisk = file.directory?.byteCount ?? 0
      return usage
    }
  }

  /// Returns how many bytes the cache's files shrank by.
  func removePhotos() async throws -> Int {
    try await perform { file, _ in
      let before = file.directory?.byteCount ?? 0
      let canShrink = try file.read { try ReplyTable($0).photoCount() > 0 || $0.integer("PRAGMA freelist_count") > 0 }
      if canShrink == true { try file.erase { try ReplyTable($0).removePhotos() } }
      coordinator.generations.increment(.photos)
      coordinator.announce(.removedPhotos)
      return max(before - (file.directory?.byteCount ?? 0), 0)
    }
  }

  /// Deletes the cache's files, and returns how many bytes they held.
  func removeAll() async throws -> Int {
    try await perform { file, _ in
      let freed = try file.delete()
      coordinator.generations.increment(.all)
      coordinator.announce(.removedAll(sequence: coordinator.nextSequence()))
      return freed
    }
  }

  /// Removes one feed's rows and one scope's JSON, and rewrites the file so that nothing of them stays in it.
  func removeAccount(feedAt source: URL, scope: String) async throws {
    try await perform { file, _ in
      // Work in flight is stopped, and screens are cleared, even if the rows cannot be removed.
      coordinator.generations.increment(.feed(source: source))
      coordinator.generations.increment(.json(scope: scope))
      coordinator.announce(.removedJSON(scope: scope))
      coordinator.announce(.removedFeed(source: source, sequence: coordinator.nextSequence()))
      guard try file.exists() else { return }
      try file.erase { database in
        try FeedTable(database, source: source).remove()
        try ReplyTable(database).removeJSON(inScope: scope)
      }
    }
  }
}
