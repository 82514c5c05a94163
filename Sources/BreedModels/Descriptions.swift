import WebGroundwork

// What `print` and a failed test show. Without these, a state is printed as a line of some 30,000 characters. They are
// debug descriptions because `Breed.description` is a field.

extension Breed: CustomDebugStringConvertible {
  /// The name and any `sourceID`, such as `Breed("Abyssinian", abys)`.
  public var debugDescription: String { "Breed(\"\(name.excerpt())\"\(sourceID.map { ", \($0.excerpt())" } ?? ""))" }
}

extension BreedCatalog: CustomDebugStringConvertible {
  /// The number of breeds, the first few names, and the date of the sync.
  public var debugDescription: String {
    let names = breeds.prefix(3).map { $0.name.excerpt(limit: 30) } + (breeds.count > 3 ? ["…"] : [])
    let count = "\(breeds.count) \(breeds.count == 1 ? "breed" : "breeds")"
    return "BreedCatalog(\(count): [\(names.joined(separator: ", "))], synced \(syncedAt))"
  }
}

extension BreedState: CustomDebugStringConvertible {
  /// The case, with a short description of its error and its catalogue.
  public var debugDescription: String {
    let cached = catalog?.debugDescription ?? "nil"
    return switch self {
    case .idle: "idle"
    case .loading: "loading(cached: \(cached))"
    case .loaded: "loaded(\(cached))"
    case .empty: "empty(\(cached))"
    case .failed(let error, _):
      "failed(\(error.reason.rawValue): \(error.message.excerpt(limit: 120)), cached: \(cached))"
    }
  }
}

extension Breed.Field: CustomDebugStringConvertible {
  /// The raw value.
  public var debugDescription: String { rawValue }
}

extension Breed.Trait: CustomDebugStringConvertible {
  /// The raw value.
  public var debugDescription: String { rawValue }
}

extension BreedCatalog.Order: CustomDebugStringConvertible {
  /// The raw value.
  public var debugDescription: String { rawValue }
}

extension BreedError.Code: CustomDebugStringConvertible {
  /// The raw value.
  public var debugDescription: String { rawValue }
}

extension BreedError.Reason: CustomDebugStringConvertible {
  /// The raw value.
  public var debugDescription: String { rawValue }
}
