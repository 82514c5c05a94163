import BreedStore
import Observation

/// One breed's screen.
@MainActor @Observable
public final class DetailModel {
  /// The breed. Its `credit` and `license` go beside the photo.
  public let breed: Breed
  /// The image's bytes, once there are any.
  public private(set) var photo: Data?

  private let library: Library

  /// Creates the model of a breed's screen.
  public init(_ breed: Breed, in library: Library) {
    self.breed = breed
    self.library = library
  }

  /// The ratings to draw as bars.
  public var ratings: [(trait: Breed.Trait, value: Int)] {
    Breed.Trait.ratings.compactMap { trait in breed.rating(trait).map { (trait, $0) } }
  }

  /// For the view's `.task`: shows the cached photo at once, and then the current one.
  public func loadPhoto() async {
    photo = await library.repository.cachedPhoto(for: breed)
    photo = try? await library.repository.photo(for: breed)
  }
}
