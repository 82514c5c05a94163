import BreedSupport

/// One feed's part of the cache, and what was last seen there.
final class FeedCache: Sendable {
  struct Snapshot: Sendable {
    var isRead: Bool = false
    /// If the last read failed, this is still the one before it.
    var feed: StoredFeed?
    var error: BreedError?
  }

  private let store: CacheStore
  private let source: URL
  /// Written only on the store's queue, so an older view never replaces a newer one.
  private let latest = Locked(Snapshot())

  init(store: CacheStore, source: URL) {
    self.store = store
    self.source = source
  }

  var snapshot: Snapshot { latest.value }

  /// Brings the snapshot up to date, reading breeds only if they have changed. Throws only on cancellation.
  func refresh() async throws {
    try await store.perform { [latest, source] file in
      do {
        let feed = try file.read { try FeedTable($0, source: source).load(reusing: latest.value.feed) }
        latest.withLock { $0 = Snapshot(isRead: true, feed: feed) }
      } catch let error as BreedError {
        latest.withLock { ($0.isRead, $0.error) = (true, error) }
      }
    }
  }

  func save(_ update: FeedUpdate) async throws {
    try await store.perform { [latest, source] file in
      var feed = try file.write { try FeedTable($0, source: source).apply(update, reusing: latest.value.feed) }
      feed.catalog.warnings = file.notices + feed.header.warnings
      file.notices = []
      latest.withLock { $0 = Snapshot(isRead: true, feed: feed) }
    }
  }

  /// Makes this the feed that was synced last, if the cache can be written. Throws only on cancellation.
  func markAsLatest() async throws {
    try await store.perform { [source] file in
      guard let latest = try? file.read({ try FeedTable.summaries(in: $0).first }), latest.source != source else {
        return
      }
      try? file.write { try FeedTable($0, source: source).markAsLatest() }
    }
  }

  /// The repairs that no catalogue has reported, because no sync has succeeded since.
  func takeNotices() async throws -> [String] {
    try await store.perform { file in
      defer { file.notices = [] }
      return file.notices
    }
  }
}

extension BreedRepository {
  package nonisolated func takeCacheNotices() async throws -> [String] {
    try await cache.takeNotices()
  }
}
