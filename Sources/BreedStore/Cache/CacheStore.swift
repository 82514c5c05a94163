import BreedSupport

/// The one owner of a cache's connection. Its work runs on a dispatch queue, since SQLite blocks.
final class CacheStore: @unchecked Sendable {
  static let standardLockTimeout: Duration = .seconds(10)

  private let queue = DispatchQueue(label: "Breeds.cache")
  private let file: CacheFile

  init(location: CacheLocation, lockTimeout: Duration = standardLockTimeout) {
    file = CacheFile(directory: location.directoryURL.map(CacheDirectory.init), lockTimeout: lockTimeout)
    guard let seed = location.seed else { return }
    queue.async { [self] in
      _ = try? file.write { try FeedTable($0, source: seed.source).apply(FeedUpdate(seed), reusing: nil) }
    }
  }

  /// Runs `body` on the queue. A cancelled caller leaves at once, and what it has not yet committed is rolled back.
  func perform<Value: Sendable>(_ body: @escaping @Sendable (CacheFile) throws -> Value) async throws -> Value {
    let (result, isAbandoned) = (Promise<Value>(), Locked(false))
    return try await withTaskCancellationHandler {
      queue.async { [self] in
        file.isAbandoned = { isAbandoned.value }
        result.resolve(Result { try body(file) })
      }
      return try await result.value
    } onCancel: {
      isAbandoned.withLock { $0 = true }
    }
  }
}
