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
      if canShrink == true {
        try file.erase { database in
          try ReplyTable(database).removePhotos()
          try ChangeTable(database).addRemoval(of: .photos)
        }
      } else if canShrink != nil {
        try? file.write { try ChangeTable($0).addRemoval(of: .photos) }
      }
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

  /// Removes an account's JSON and its private photos, and stops its work in flight from storing anything.
  func removeReplies(of account: Account) async throws {
    try await perform { file, _ in
      // The models load again when they hear of it, so the rows have to be gone by then.
      defer {
        coordinator.generations.increment(.account(account))
        coordinator.announce(.removedReplies(account))
      }
      guard try file.exists() else { return }
      try file.erase { database in
        try ReplyTable(database).removeReplies(of: account)
        try ChangeTable(database).addRemoval(of: .account(account))
      }
    }
  }

  /// Removes an account's feeds, its JSON and its private photos, and rewrites the file so that nothing of them stays in
  /// it. `source` is one of its feeds, which an earlier release may have stored without its backend.
  func removeAccount(_ account: Account, feedAt source: URL) async throws {
    try await perform { file, _ in
      // Work in flight is stopped, and screens are cleared, even if the rows cannot be removed.
      coordinator.generations.increment(.account(account))
      coordinator.announce(.removedAccount(account, sequence: coordinator.nextSequence()))
      // Another process may be waiting for the first reply that it would store.
      guard try file.exists() else {
        _ = try? file.write { try ChangeTable($0).addRemoval(of: .account(account)) }
        return
      }
      try file.erase { database in
        for source in try [source] + FeedTable.sources(of: account, in: database) {
          try FeedTable(database, source: source).remove()
          try ReplyTable(database).removePhotoKeys(startingWith: PhotoSource.breedKeyPrefixes(inFeedAt: source))
        }
        try ReplyTable(database).removeReplies(of: account)
        try ChangeTable(database).addRemoval(of: .account(account))
      }
    }
  }
}
