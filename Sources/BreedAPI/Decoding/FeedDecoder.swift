import WebGroundwork

/// The result of decoding one record.
struct FeedRecord: Sendable {
  /// Nil if the record was skipped.
  var breed: Breed?
  var problems: [String]
  /// The `id` of a record that was skipped.
  var skippedID: String?
}

extension FeedRecord {
  init(skippedAs cause: String, id: String? = nil) {
    self.init(breed: nil, problems: [cause], skippedID: id)
  }
}

/// One page of a feed, decoded.
struct FeedPage: Sendable {
  var records: [FeedRecord]
  let envelope: Envelope
  /// The path of the list, if the decoder had to guess which list holds the records.
  let guessedPath: String?
  /// Whether the records are texts, which may be names or an error's messages.
  let isListOfTexts: Bool
  let isLines: Bool
  /// Why the page may lack some of its records.
  var doubt: String?
  var warnings: [String]
}

/// Decodes a feed's bytes into breeds: ``FeedDocument`` parses a page, ``FeedList`` finds its records, and
/// ``FeedRecordReader`` reads each of them. A bad value or record is skipped, and the rest of the feed still loads.
package struct FeedDecoder: Sendable {
  /// Increment this whenever the same bytes would give different breeds or warnings, so that cached feeds are decoded
  /// again.
  package static let version: Int = 6

  static let breedLimit: Int = 100_000
  static let tooManyBreeds: BreedError = BreedError(.tooLarge, "The feed has more than the limit of 100,000 breeds.")
  private static let warningLimit: Int = 20

  private let keys: FieldKeys

  init(format: BreedFeed.Format) {
    keys = FieldKeys(format: format)
  }

  /// Decodes a feed of one page.
  package static func decode(_ bytes: Data, format: BreedFeed.Format = BreedFeed.Format()) throws -> FeedContent {
    let decoder = FeedDecoder(format: format)
    return try decoder.join([decoder.decodePage(bytes, base: nil, unless: Cancellation())])
  }

  /// `base` is what relative links are resolved against.
  /// - Throws: A `BreedError`, or `CancellationError`.
  func decodePage(_ bytes: Data, base: URL?, unless cancellation: Cancellation) throws -> FeedPage {
    let document = try FeedDocument(bytes, unless: cancellation)
    let found = try FeedList(in: document, keys: keys)
    let records = try found.records.map { value, key in
      try cancellation.check()
      return FeedRecordReader.read(value, key: key, keys: keys, base: base)
    }
    return FeedPage(
      records: records, envelope: found.envelope, guessedPath: found.isGuess ? found.list.name : nil,
      isListOfTexts: found.records.allSatisfy { $0.value.text != nil }, isLines: document.isLines, doubt: found.doubt,
      warnings: found.warnings)
  }

  /// Merges the pages into one feed. A repeated name is skipped unless its id is new, and problems become warnings.
  func join(_ pages: [FeedPage]) throws(BreedError) -> FeedContent {
    var breeds: [Breed] = []
    var warnings: [String] = []
    var numbersByID: [Breed.ID: Int] = [:]
    var numbersByIdentity: [[String?]: Int] = [:]
    for (number, record) in zip(1..., pages.lazy.flatMap(\.records)) {
      guard var breed = record.breed else {
        warnings += record.problems.map { "Record \(number): skipped, as \($0)." }
        continue
      }
      let id = breed.id
      let first = breed.sourceID == nil ? numbersByID[id] : numbersByIdentity[[id, breed.sourceID]]
      let problems = first.map { ["skipped, as its \"name\" repeats that of record \($0)"] } ?? record.problems
      warnings += problems.map { "Record \(number) (\(breed.name.excerpt())): \($0)." }
      guard first == nil else { continue }
      breed.isNamesake = numbersByID[id] != nil
      if !breed.isNamesake { numbersByID[id] = number }
      numbersByIdentity[[id, breed.sourceID]] = number
      breeds.append(breed)
    }
    if breeds.isEmpty, let cause = pages.lazy.flatMap(\.records).first?.problems.first {
      throw BreedError(.malformedFeed, "No record of the feed has a usable \"name\". Record 1: \(cause).")
        .suggesting(pages[0].isListOfTexts ? .records(pages[0].guessedPath ?? ".") : .nameField)
    }
    var seen: Set<String> = []
    let ofPages = pages.flatMap(\.warnings).filter { seen.insert($0).inserted }
    return FeedContent(breeds: breeds, warnings: Self.capped(warnings) + Self.capped(ofPages) + unusedPaths(in: breeds))
  }

  private static func capped(_ warnings: [String]) -> [String] {
    let rest = warnings.count - warningLimit
    return warnings.prefix(warningLimit) + (rest > 0 ? ["… and \(rest) more warnings."] : [])
  }

  /// Finds the format's paths that filled no field. Without this, a mistyped path would silently leave a field empty.
  private func unusedPaths(in breeds: [Breed]) -> [String] {
    Breed.Field.allCases.compactMap { field in
      guard let path = keys.format.fields[field], !breeds.isEmpty else { return nil }
      // A weight is mapped as a whole, and one of its units is enough.
      let isUnit = path.hasSuffix(".metric") || path.hasSuffix(".imperial")
      guard breeds.allSatisfy({ isUnit ? $0.weight == nil : $0.value(of: field) == nil }) else { return nil }
      return "No record has a value for \"\(field.rawValue)\" at \"\(path.excerpt())\"."
    }
  }
}
