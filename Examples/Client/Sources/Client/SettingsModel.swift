import BreedStore
import Observation

/// The settings screen.
@MainActor @Observable
public final class SettingsModel {
  /// The cache's size and contents, once they have been measured.
  public private(set) var usage: BreedCache.Usage?

  private let library: Library

  /// Creates the settings of the library's cache.
  public init(_ library: Library) {
    self.library = library
  }

  /// The feed that a debug menu stored, or that a UI test asked for with `-feed with-more`.
  public static func feed(in defaults: UserDefaults) -> BreedFeed {
    defaults.string(forKey: "feed").flatMap(BreedFeed.Variant.init)?.feed ?? .standard
  }

  /// For the view's `.task`.
  public func measure() async throws {
    usage = try await library.repository.cache.usage()
  }

  /// For the "Remove photos" button.
  public func removePhotos() async throws {
    try await library.repository.cache.removePhotos()
    try await measure()
  }

  /// For the "Clear cache" button, after which the app starts over as on its first launch.
  public func clear() async throws {
    try await library.repository.cache.removeAll()
    await library.load()
    try await measure()
  }
}
