import BreedStore
import Observation

/// "Which breed suits me?"
@MainActor @Observable
public final class MatchModel {
  /// The rating, from 1 to 5, that the person would like for each trait that they care about.
  public var wishes: [Breed.Trait: Int] = [:]
  /// The most that the cat may weigh, in kilograms.
  public var heaviest: Double?

  private let library: Library

  /// Creates a questionnaire over the library's breeds.
  public init(_ library: Library) {
    self.library = library
  }

  /// The breeds that are light enough, the nearest to the wishes first. An unknown rating counts as the worst.
  public var ranking: [Breed] {
    let breeds = library.state.catalog?.sorted(by: .name) ?? []
    return breeds.filter { $0.weight?.kilograms?.upperBound ?? .infinity <= heaviest ?? .infinity }
      .sorted { distance(of: $0) < distance(of: $1) }
  }

  private func distance(of breed: Breed) -> Double {
    wishes.map { trait, wish in breed.rating(trait).map { abs(Double($0) - Double(wish)) } ?? 4 }.reduce(0, +)
  }
}
