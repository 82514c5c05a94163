extension CacheStore {
  /// An invalidation that cannot be stored in this time still holds in memory, and is stored with the next reply.
  private static let invalidationTimeout: Duration = .seconds(1)

  func invalidationVersion(of endpoint: Endpoint) -> Int { coordinator.invalidations.version(of: endpoint) }

  /// Notes on disk that a write is about to be sent. If the process is killed before ``endWrite(_:mayHaveArrived:)``, the
  /// next one invalidates the endpoint.
  func beginWrite(to endpoint: Endpoint) async -> PendingWrite {
    let write = PendingWrite(endpoint: endpoint)
    try? await self.write(since: generation(of: .all), creates: false, until: .now + Self.invalidationTimeout) {
      try ReplyTable($0).add(write)
    }
    return write
  }

  /// Invalidates the JSON that overlaps the write's endpoint, unless the write cannot have reached the server.
  func endWrite(_ write: PendingWrite, mayHaveArrived: Bool) async {
    if mayHaveArrived { coordinator.invalidations.record(write) }
    // In a task of its own, because a cancelled write may have arrived too.
    await Task {
      try? await perform(until: .now + Self.invalidationTimeout) { file, cancellation in
        guard try file.exists() else { return coordinator.invalidations.markAsSaved([write]) }
        try writeReplies(in: file, unless: cancellation) { try $0.remove(write) }
      }
      if mayHaveArrived { try? await perform { _, _ in coordinator.announce(.invalidated(write.endpoint)) } }
    }.value
  }
}
