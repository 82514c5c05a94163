#if !FUZZING
  @testable import BreedAPI
#endif

/// Holds the code that finds ranges to what `JSONDecoder` makes of the whole document. `Scripts/fuzz` uses it too.
enum ScannerJudge {
  /// Returns what is wrong, if anything.
  static func complaint(about data: Data) -> String? {
    guard let json = try? FeedText(data).utf8, !json.prefix(4).contains(0) else { return nil }
    let isValid = (try? JSONDecoder().decode(AnyJSON.self, from: json)) != nil
    let whole = try? JSONDecoder().decode(Breed.Detail.self, from: json)
    return json.withUnsafeBytes { bytes in
      let scanner = JSONScanner(bytes: bytes)
      let top = (try? scanner.topValues()) ?? []
      if let whole, top.first?.depth ?? 0 <= RecordReader.depthLimit {
        guard top.count == 1, (try? rebuild(top[0], scanner)) == whole else { return "the ranges give another value" }
      }
      for path in [nil, ".", "data"] {
        guard let page = try? FeedDecoder(format: .init(records: path)).decodePage(data) else { continue }
        if !isValid, top.count == 1 { return "invalid JSON was read as a feed" }
        if top.contains(where: { scanner.decode(AnyJSON.self, from: $0) == nil }) { return "an invalid line was read" }
        for case let json? in page.records.map({ try? $0.breed?.lazyDetails?.json() })
        where (try? JSONDecoder().decode(Breed.Detail.self, from: Data(json.utf8))) == nil {
          return "details were kept that cannot be decoded"
        }
      }
      return nil
    }
  }

  /// Puts a value together from the ranges of its parts.
  private static func rebuild(_ span: JSONScanner.Span, _ scanner: JSONScanner) throws -> Breed.Detail? {
    switch span.kind {
    case .list:
      return Breed.Detail(try scanner.items(of: span).compactMap { try rebuild($0, scanner) })
    case .object:
      let members = Dictionary(try scanner.members(of: span).map { ($0.key, $0.value) }) { first, _ in first }
      return Breed.Detail(try members.compactMapValues { try rebuild($0, scanner) })
    default:
      return scanner.decode(Breed.Detail.self, from: span)
    }
  }
}

#if FUZZING
  @_cdecl("LLVMFuzzerTestOneInput")
  func fuzz(_ start: UnsafeRawPointer, _ count: Int) -> CInt {
    if let complaint = ScannerJudge.complaint(about: Data(bytes: start, count: count)) { fatalError(complaint) }
    return 0
  }
#endif
