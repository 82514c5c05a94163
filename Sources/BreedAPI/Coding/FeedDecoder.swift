import BreedSupport

/// Turns a feed's bytes into breeds. A bad field or record costs only itself.
package enum FeedDecoder {
  /// Raise this whenever the same bytes would give other breeds or warnings, so that cached feeds are read again.
  package static let version: Int = 1

  static let breedLimit: Int = 100_000
  static let tooManyBreeds: BreedError = BreedError(
    code: .tooLarge, message: "The feed has more than the limit of 100,000 breeds.")
  private static let warningLimit: Int = 20

  /// Decodes the pages as one feed.
  package static func decode(_ pages: [Data]) throws(BreedError)
    -> FeedContent
  {
    var content = FeedContent(breeds: [], warnings: [])
    var (number, warningCount) = (0, 0)
    var numbersByID: [String: Int] = [:]
    var firstRefusal: FeedProblem?
    func warn(_ problem: FeedProblem, name: String?) {
      warningCount += 1
      guard warningCount <= warningLimit else { return }
      let label = name.map { " (\($0.excerpt()))" } ?? ""
      content.warnings.append("Record \(number)\(label): \(problem.warning())")
    }

    for page in pages {
      let records = try FeedDocument<FeedRecord>.records(in: page)
      guard number + records.count <= breedLimit else { throw tooManyBreeds }
      content.breeds.reserveCapacity(number + records.count)
      for record in records {
        number += 1
        guard let breed = record.breed else {
          firstRefusal = firstRefusal ?? record.problems.first
          for problem in record.problems { warn(problem, name: nil) }
          continue
        }
        let id = breed.id
        if let first = numbersByID[id] {
          warn(.repeatedName(of: first), name: breed.name)
          continue
        }
        numbersByID[id] = number
        content.breeds.append(breed)
        for problem in record.problems { warn(problem, name: breed.name) }
      }
    }
    if content.breeds.isEmpty, let firstRefusal {
      let message = "No record of the feed has a usable \"name\". Record 1: \(firstRefusal.cause())."
      throw BreedError(code: .malformedFeed, message: message)
    }
    if warningCount > warningLimit { content.warnings.append("… and \(warningCount - warningLimit) more warnings.") }
    return content
  }

  /// The name of each record of one page, without the cost of the other fields.
  static func names(in page: Data) throws(BreedError) -> [String?] {
    struct Name: Decodable {
      let value: String?

      init(from decoder: any Decoder) {
        value = try? decoder.container(keyedBy: FeedKey.self).decode(String.self, forKey: .name)
      }
    }
    return try FeedDocument<Name>.records(in: page).map(\.value)
  }
}
