import BreedSupport

/// One page of a feed, decoded.
struct FeedPage: Sendable {
  let records: [FeedRecord]
  let hints: PagingHints?
  var warnings: [String]
}

/// Turns a feed's bytes into breeds. A bad field or record costs only itself.
///
/// ``FeedLayout`` finds the records' ranges, and `JSONDecoder` decodes them in slices. So a feed is decoded on every
/// core, can be cancelled between slices, and needs no work for a record whose bytes are those of the last sync.
package struct FeedDecoder: Sendable {
  /// Raise this whenever the same bytes would give other breeds or warnings, so that cached feeds are read again.
  package static let version: Int = 2

  static let breedLimit: Int = 100_000
  static let tooManyBreeds: BreedError = BreedError(.tooLarge, "The feed has more than the limit of 100,000 breeds.")
  private static let warningLimit: Int = 20
  private static let sliceSize: Int = 64 << 10

  private let format: BreedFeed.Format
  private let secrets: Secrets?
  /// The last edition, if this decoder and this format read it.
  private let known: FeedContent?

  init(format: BreedFeed.Format = BreedFeed.Format(), secrets: Secrets? = nil, known: FeedContent? = nil) {
    self.format = format
    self.secrets = secrets?.isEmpty == false ? secrets : nil
    self.known = known
  }

  /// Decodes a feed of one page.
  package static func decode(_ bytes: Data, format: BreedFeed.Format = BreedFeed.Format()) throws -> FeedContent {
    let decoder = FeedDecoder(format: format)
    return try decoder.join([decoder.decodePage(bytes)])
  }

  /// - Throws: A `BreedError`, or `CancellationError`.
  func decodePage(_ bytes: Data, unless cancellation: Cancellation = Cancellation()) throws -> FeedPage {
    let text = try FeedText(bytes)
    do {
      let layout = try text.utf8.withUnsafeBytes { try FeedLayout(JSONScanner(bytes: $0), path: format.records) }
      let records = try decodeRecords(of: layout, in: text.utf8, unless: cancellation)
      return FeedPage(records: records, hints: layout.hints, warnings: layout.warnings)
    } catch let error as JSONScanner.Invalid {
      throw BreedError(.malformedFeed, text.syntaxError(from: error.start))
    }
  }

  /// Makes one feed of the pages: repeated names are skipped, and problems become warnings.
  func join(_ pages: [FeedPage]) throws(BreedError) -> FeedContent {
    let count = pages.reduce(0) { $0 + $1.records.count }
    guard count <= Self.breedLimit else { throw Self.tooManyBreeds }
    var content = FeedContent(breeds: [], warnings: [])
    content.breeds.reserveCapacity(count)
    var numbersByID: [Breed.ID: Int] = Dictionary(minimumCapacity: count)
    var warningCount = 0
    for (number, record) in zip(1..., pages.lazy.flatMap(\.records)) {
      var problems = record.problems
      if let breed = record.breed {
        if let first = numbersByID[record.id] {
          problems = [.skipped("its \"name\" repeats that of record \(first)")]
        } else {
          numbersByID[record.id] = number
          content.breeds.append(breed)
          content.recordDigests.append(problems.isEmpty ? record.digest : 0)
        }
      }
      for problem in problems.prefix(max(Self.warningLimit - warningCount, 0)) {
        content.warnings.append(
          "Record \(number)\(record.breed.map { " (\($0.name.excerpt()))" } ?? ""): \(problem.warning).")
      }
      warningCount += problems.count
    }
    if content.breeds.isEmpty, let problem = pages.lazy.flatMap(\.records).first?.problems.first {
      let advice = "Say which key is the name with --field name=KEY, or in code with a BreedFeed.Format."
      throw BreedError(
        .malformedFeed, "No record of the feed has a usable \"name\". Record 1: \(problem.cause). \(advice)")
    }
    if warningCount > Self.warningLimit {
      content.warnings.append("… and \(warningCount - Self.warningLimit) more warnings.")
    }
    content.warnings += pages.flatMap(\.warnings).prefix(Self.warningLimit) + unusedPaths(in: content.breeds)
    if let hints = pages.last?.hints, hints.next == nil, let total = hints.total, total.count > count {
      content.warnings.append(
        "The feed may have more pages: its \"\(total.key)\" is \(total.count), but \(count) came and no next page was named."
      )
    }
    return content
  }

  /// A mistyped path would otherwise leave a field empty without a word.
  private func unusedPaths(in breeds: [Breed]) -> [String] {
    Breed.Field.allCases.compactMap { field in
      guard let path = format.fields[field], !breeds.isEmpty, breeds.allSatisfy({ $0.value(of: field) == nil }) else {
        return nil
      }
      return "No record has a value for \"\(field.rawValue)\" at \"\(path.excerpt())\"."
    }
  }

  private func decodeRecords(of layout: FeedLayout, in json: Data, unless cancellation: Cancellation) throws
    -> [FeedRecord]
  {
    let positions = Dictionary(zip(known?.recordDigests ?? [], 0...)) { first, _ in first }
    let slices = Self.slices(of: layout.records.map(\.span))
    let results = Locked<[Result<[FeedRecord], any Error>]>(slices.map { _ in .success([]) })
    let places = layout.records
    let holdsNames = layout.holdsNames
    let keys = KeyTable(format: format)
    DispatchQueue.concurrentPerform(iterations: slices.count) { number in
      let result = Result {
        try cancellation.check()
        return try json.withUnsafeBytes { bytes in
          var reader = RecordReader(JSONScanner(bytes: bytes), keys: keys, holdsNames: holdsNames, secrets: secrets)
          return try reader.read(places[slices[number]]) { digest in positions[digest].flatMap { known?.breeds[$0] } }
        }
      }
      results.withLock { $0[number] = result }
    }
    return try results.value.flatMap { try $0.get() }
  }

  private static func slices(of spans: [JSONScanner.Span]) -> [Range<Int>] {
    var slices: [Range<Int>] = []
    var start = 0
    for (index, span) in spans.enumerated()
    where span.range.upperBound - spans[start].range.lowerBound >= sliceSize || index == spans.count - 1 {
      slices.append(start..<index + 1)
      start = index + 1
    }
    return slices
  }
}
