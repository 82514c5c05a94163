/// What a short-lived process needs of a cache as a whole, without loading a catalogue.
package struct CacheInspector: Sendable {
  package struct Feed: Sendable {
    package let source: URL
    package let count: Int
    package let syncedAt: Date
  }

  package struct Contents: Sendable {
    /// The last synced comes first.
    package var feeds: [Feed] = []
    package var photoCount: Int = 0
    package var photoBytes: Int = 0
    package var bytesOnDisk: Int = 0
  }

  private let store: CacheStore
  private let warn: @Sendable (String) -> Void

  /// `warn` hears of a corrupt file that was moved aside.
  package init(_ location: CacheLocation, warn: @escaping @Sendable (String) -> Void) {
    store = CacheStore(location: location)
    self.warn = warn
  }

  package func contents() async throws -> Contents {
    var contents =
      try await read { database in
        let (count, bytes) = try PhotoTable(database).usage()
        return Contents(feeds: try FeedTable.summaries(in: database), photoCount: count, photoBytes: bytes)
      } ?? Contents()
    contents.bytesOnDisk = try await store.perform { $0.directory?.byteCount ?? 0 }
    return contents
  }

  /// Returns the catalogue of `source`, or else of the feed that was synced last. If a breed has exactly the name
  /// `name`, the catalogue holds only that breed, at the cost of one row.
  package func catalog(of source: URL?, narrowedTo name: String? = nil) async throws -> BreedCatalog? {
    try await read { database in
      guard let source = try source ?? FeedTable.summaries(in: database).first?.source else { return nil }
      let table = FeedTable(database, source: source)
      if let name, let header = try table.header(),
        let breed = try BreedTable(database, feedID: header.id).breed(withID: Breed.id(for: name))
      {
        return header.catalog(of: [breed], source: source)
      }
      return try table.load(reusing: nil)?.catalog
    }
  }

  /// Deletes the files that the cache owns, and returns how many bytes they held.
  package func clear() async throws -> Int {
    try await store.perform { try $0.clear() }
  }

  private func read<Value: Sendable>(_ body: @escaping @Sendable (Database) throws -> Value?) async throws -> Value? {
    try await store.perform { [warn] file in
      defer { while let notice = file.notices.popLast() { warn(notice) } }
      return try file.read(body)
    }
  }
}
