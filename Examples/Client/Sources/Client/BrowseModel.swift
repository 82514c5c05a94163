import BreedStore
import Observation

/// The list, with its search field, order and filter.
@MainActor @Observable
public final class BrowseModel {
  /// The text of the search field.
  public var query: String = ""
  /// The list's order.
  public var order: BreedCatalog.Order = .name
  /// The flags that a breed must have, chosen from `Breed.Trait.flags`.
  public var filter: Set<Breed.Trait> = []

  private let library: Library

  /// Creates the model of a list of the library's breeds.
  public init(_ library: Library) {
    self.library = library
  }

  /// The list's rows.
  public var breeds: [Breed] {
    let matches = library.state.catalog?.search(query, order: order) ?? []
    return matches.filter { breed in filter.allSatisfy { breed.has($0) == true } }
  }
}
