import BreedSupport

extension BreedRepository {
  /// How far a prefetch has come.
  public struct PhotoProgress: Sendable, Equatable {
    /// The number of breeds that have a photo link.
    public let total: Int
    /// How many of them are done, the failed ones included.
    public internal(set) var completed: Int = 0
    /// Why photos could not be fetched or kept, by the breed's id.
    public internal(set) var failures: [Breed.ID: BreedError] = [:]
  }

  /// Returns the bytes of the breed's photo, from the cache if it is fresh there.
  ///
  /// Concurrent requests for one photo are shared. A stale photo is revalidated, and is returned as it is if that fails
  /// for any reason but the photo being gone.
  /// - Throws: A `BreedError`, with the code `noPhoto` if there is no link or no image; or `CancellationError`.
  public nonisolated func photo(for breed: Breed) async throws -> Data {
    guard let url = breed.photoURL else {
      throw BreedError(code: .noPhoto, message: "The feed has no photo of \(breed.name.excerpt()).")
    }
    return try await photos.load(url).data
  }

  /// Fills the cache with the breeds' photos. One that fails does not stop the rest.
  /// - Parameters:
  ///   - breeds: Those without a photo link are passed over.
  ///   - concurrency: The most requests at a time; at least one.
  ///   - progress: Called at the start and after each photo, one call at a time, on no particular thread.
  /// - Returns: The final progress.
  /// - Throws: `CancellationError`, and nothing else.
  @discardableResult
  public nonisolated func prefetchPhotos(
    for breeds: [Breed], concurrency: Int = 4, progress: @Sendable (PhotoProgress) -> Void = { _ in }
  ) async throws -> PhotoProgress {
    var waiting = breeds.compactMap { breed in breed.photoURL.map { (id: breed.id, url: $0) } }[...]
    var report = PhotoProgress(total: waiting.count)
    progress(report)
    try await withThrowingTaskGroup(of: (Breed.ID, BreedError?).self) { [photos] group in
      func startNext() {
        guard let (id, url) = waiting.popFirst() else { return }
        group.addTask {
          do { return (id, try await photos.load(url).storageError) } catch let error as BreedError {
            return (id, error)
          }
        }
      }
      for _ in 0..<min(max(concurrency, 1), waiting.count) { startNext() }
      while let (id, error) = try await group.next() {
        report.completed += 1
        report.failures[id] = error
        progress(report)
        startNext()
      }
    }
    return report
  }
}
