/// Gives every view of one photo the same model, and remembers the photos that are gone.
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor
final class PhotoRegistry {
  /// Held weakly, or every photo that was ever shown would stay in memory.
  private struct Shown {
    weak var photo: BreedPhoto?
  }

  let loader: PhotoLoader
  private var shown: [URL: Shown] = [:]
  /// By link and not by identity, since a link with a new signature may work again.
  private var failures: [PhotoSource: BreedError] = [:]
  private var removalCount: Int = 0

  init(loader: PhotoLoader) {
    self.loader = loader
  }

  func photo(from source: PhotoSource) -> BreedPhoto {
    if removalCount != loader.removalCount {
      removalCount = loader.removalCount
      shown = [:]
      failures = [:]
    }
    if let photo = shown[source.identity]?.photo {
      photo.source = source
      return photo
    }
    let photo = BreedPhoto(source: source, registry: self)
    shown[source.identity] = Shown(photo: photo)
    return photo
  }

  func failure(of source: PhotoSource) -> BreedError? { failures[source] }

  /// Only what would fail again is remembered. After a failure of the network, the next scroll should try.
  func note(_ error: BreedError, of source: PhotoSource) {
    if error.meansPhotoIsGone { failures[source] = error }
  }

  func forgetFailures() {
    failures = [:]
    shown = shown.filter { $0.value.photo != nil }
  }
}
