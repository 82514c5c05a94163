import Observation

/// One photo, for the view that shows it. Get it from a ``BreedLibrary``.
///
/// ```swift
/// let photo = library.photo(of: breed)
/// await photo.load()
/// ```
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor @Observable
public final class BreedPhoto {
  /// The image's bytes. They are there at once if the photo is in memory, and never become `nil` again.
  public private(set) var data: Data?
  /// Why the last load failed, if it did.
  public private(set) var error: BreedError?

  /// Its link may be renewed while it is shown, as when a signature expires.
  @ObservationIgnored var source: PhotoSource?
  private let registry: PhotoRegistry?

  init(source: PhotoSource, registry: PhotoRegistry) {
    self.source = source
    self.registry = registry
    data = registry.loader.inMemory(source)
    error = registry.failure(of: source)
  }

  /// For a breed that has no photo.
  init(error: BreedError) {
    registry = nil
    self.error = error
  }

  /// For the view's `.task`: shows the cached photo at once, and then the current one.
  public func load() async {
    guard let source, let registry, registry.failure(of: source) == nil else { return }
    if data == nil, let cached = await registry.loader.cached(source) { data = data ?? cached }
    do {
      let current = try await registry.loader.load(source)
      if current != data { data = current }
      error = nil
    } catch let failure as BreedError {
      error = failure
      registry.note(failure, of: source)
    } catch {
      // The view has gone.
    }
  }
}
