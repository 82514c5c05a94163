import WebGroundwork

/// A memory cache of recently loaded photos, for a row's first frame. The system empties it when memory is low.
final class PhotoMemory: CacheObserver, @unchecked Sendable {
  private final class Entry {
    let photo: LoadedPhoto

    init(_ photo: LoadedPhoto) {
      self.photo = photo
    }
  }

  /// `NSCache` has a lock of its own.
  private let entries = NSCache<NSString, Entry>()

  init() {
    entries.totalCostLimit = 32 << 20
  }

  /// On Linux, `NSCache` entries form reference cycles, and leak unless they are removed.
  deinit {
    entries.removeAllObjects()
  }

  /// A photo whose load began before a removal is never returned.
  func photo(_ source: PhotoSource) -> LoadedPhoto? {
    entries.object(forKey: Self.key(of: source)).flatMap { $0.photo.resource.generation.isCurrent ? $0.photo : nil }
  }

  func keep(_ photo: LoadedPhoto, of source: PhotoSource) {
    guard photo.resource.generation.isCurrent else { return }
    entries.setObject(Entry(photo), forKey: Self.key(of: source), cost: photo.value.count)
  }

  /// Replaces the photo if it is here, and otherwise does nothing.
  func update(_ new: LoadedPhoto, of source: PhotoSource) {
    if photo(source) != nil { keep(new, of: source) }
  }

  func remove(_ source: PhotoSource) {
    entries.removeObject(forKey: Self.key(of: source))
  }

  func cacheChanged(_ change: CacheChange) {
    switch change {
    case .removedAll, .removedPhotos, .removedAccount, .removedReplies: entries.removeAllObjects()
    default: break
    }
  }

  private static func key(of source: PhotoSource) -> NSString { NSString(string: source.identity.absoluteString) }
}
