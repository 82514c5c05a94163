import WebGroundwork

/// The photos that were loaded last, for a row's first frame. The system empties it when memory is short.
final class PhotoMemory: CacheObserver, @unchecked Sendable {
  private final class Entry {
    let data: Data
    let generation: CacheGeneration

    init(_ data: Data, since generation: CacheGeneration) {
      self.data = data
      self.generation = generation
    }
  }

  /// `NSCache` has a lock of its own.
  private let entries = NSCache<NSString, Entry>()

  init() {
    entries.totalCostLimit = 32 << 20
  }

  /// On Linux the entries refer to each other, and would outlive the cache.
  deinit {
    entries.removeAllObjects()
  }

  func photo(_ source: PhotoSource) -> Data? {
    entries.object(forKey: Self.key(of: source)).flatMap { !$0.generation.isCurrent ? nil : $0.data }
  }

  /// A photo whose load began before a removal is never given.
  func keep(_ data: Data, of source: PhotoSource, since generation: CacheGeneration) {
    guard generation.isCurrent else { return }
    entries.setObject(Entry(data, since: generation), forKey: Self.key(of: source), cost: data.count)
  }

  func remove(_ source: PhotoSource) {
    entries.removeObject(forKey: Self.key(of: source))
  }

  func cacheChanged(_ change: CacheChange) {
    switch change {
    case .removedAll, .removedPhotos: entries.removeAllObjects()
    default: break
    }
  }

  private static func key(of source: PhotoSource) -> NSString { NSString(string: source.identity.absoluteString) }
}
