import WebGroundwork

/// Keeps a doubtful 200 response from deleting the cached breeds.
///
/// A list of keywords cannot recognise every error reply, but an error usually differs from a feed in the values
/// outside its list. So a digest of each of those values is stored with the feed, and is compared when a reply would
/// remove most of the breeds. So are the keys of its records.
enum DataLossGuard {
  /// The key under which the digests hold the path of the list.
  private static let listKey: String = "."
  private static let digestLimit: Int = 100
  /// Counts and paging change with the length of the list, so they are not compared.
  private static let countingWords: Set<String> = [
    "count", "total", "size", "length", "limit", "offset", "cursor", "page", "pages", "paging", "pagination", "links",
    "next", "prev", "previous", "more",
  ]

  /// Returns a digest of each value in the page's metadata, by its path.
  static func digests(of page: FeedPage, credentials: Credentials) -> [String: String] {
    let values = comparedValues(of: page).map { (credentials.redact($0.name), $0.value.description) }
    let digests = ([(listKey, page.guessedPath ?? "")] + values).map { ($0, String(Digest.of($1), radix: 16)) }
    return Dictionary(digests) { first, _ in first }
  }

  /// Throws if `content`, decoded from `pages`, must not replace `stored`.
  static func check(_ content: FeedContent, pages: [FeedPage], against stored: FeedContent, credentials: Credentials)
    throws(BreedError)
  {
    guard let first = pages.first, let last = pages.last, !stored.breeds.isEmpty else { return }
    let old = stored.version.envelope
    let new = content.version.envelope
    let isUnderHalfAsLong = content.breeds.count * 2 < stored.breeds.count
    if isUnderHalfAsLong, breeds(of: stored, missingFrom: content).count == stored.breeds.count {
      var paths = Set(old.keys).union(new.keys).filter { old[$0] != new[$0] }
      // The list's path is compared only if it was guessed. Release 1.1 did not store it.
      if first.guessedPath == nil || old[listKey] == nil { paths.remove(listKey) }
      try refuse(first, differingAt: paths, "The reply would remove all of the stored breeds")
      if !first.envelope.hasSuccessFlag { try refuseNewKeys(in: content, against: stored) }
    } else if pages.count > 1, last.records.isEmpty, !breeds(of: stored, missingFrom: content).isEmpty {
      // An empty page ends a feed, but an error may be empty too. Values that differ in every reply are ignored.
      let end = digests(of: last, credentials: credentials)
      let paths = Set(end.keys).union(new.keys).filter { end[$0] != new[$0] && old[$0] == new[$0] }
      try refuse(last, differingAt: paths, "Page \(pages.count) is empty, which would remove stored breeds")
    }
  }

  /// Adds the stored breeds that `content` lacks, if its pages may be incomplete or have records that were skipped.
  static func keepDoubtfulBreeds(
    of stored: FeedContent, in content: inout FeedContent, pages: [FeedPage], credentials: Credentials
  ) {
    let skipped = pages.flatMap { $0.records.filter { $0.breed == nil } }
    let doubt =
      pages.lazy.compactMap(\.doubt).first
      ?? (skipped.count > content.breeds.count ? "most of its records have no name" : nil)
    let skippedIDs = Set(skipped.compactMap(\.skippedID))
    guard doubt != nil || !skippedIDs.isEmpty else { return }
    // Release 1.3 stored a credential in a link.
    let missing = breeds(of: credentials.scrubber.removed(from: stored), missingFrom: content).filter {
      doubt != nil || $0.sourceID.map(skippedIDs.contains) == true
    }
    keep(missing, in: &content, because: doubt ?? "their records have no name")
  }

  private static func keep(_ missing: [Breed], in content: inout FeedContent, because doubt: String) {
    guard !missing.isEmpty else { return }
    content.breeds += missing
    content.version.digest += "+" + String(Digest.of(missing.map(\.id).joined(separator: "\n")), radix: 16)
    content.warnings.insert(
      "The reply lacks \(missing.count) of the cached breeds. They were kept, because \(doubt). A forced sync removes them.",
      at: 0)
  }

  /// An error with a `name` passes for a breed, but at least half of its other keys are ones that no breed has had.
  private static func refuseNewKeys(in content: FeedContent, against stored: FeedContent) throws(BreedError) {
    let known = Set(stored.breeds.lazy.flatMap(\.flattened.keys))
    func newKey(of breed: Breed) -> String? {
      let keys = breed.flattened.keys.filter { $0 != "name" && $0 != "id" }
      let new = keys.filter { !known.contains($0) }
      return new.count * 2 >= keys.count ? new.min() : nil
    }
    guard let first = content.breeds.first, let key = newKey(of: first),
      content.breeds.allSatisfy({ newKey(of: $0) != nil })
    else { return }
    let evidence = "its records, such as \"\(first.name.excerpt())\", have \"\(key.excerpt())\""
    throw BreedError(
      .malformedFeed,
      "The reply would remove all of the stored breeds, and may be an error: \(evidence), unlike before."
    ).suggesting(.reload)
  }

  private static func comparedValues(of page: FeedPage) -> [JSONNode] {
    let values = page.envelope.allValues.lazy.filter { node in
      let words = node.path.joined(separator: " ").keyAsWords.split { !$0.isLetter }.map(String.init)
      let isCounting = !countingWords.isDisjoint(with: words) || ["from", "to", "first", "last"].contains(node.key)
      return node.value.object == nil && !node.isBlank && !isCounting
    }
    return Array(values.prefix(digestLimit))
  }

  /// Whether the value is a date or a time and nothing else, or a Unix time of this century at any precision.
  private static func isDate(_ node: JSONNode) -> Bool {
    if let number = node.value.number ?? node.value.text.flatMap(Double.init) {
      return [1, 1e3, 1e6, 1e9].contains { (1e9..<4.2e9).contains(number / $0) }
    }
    let month = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(r?uary|ch|il|e|y|ust|t?ember|ober)?"
    let day = #"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d{8}|\d\d?[ -]\#(month)|\#(month) +\d\d?)"#
    let pattern =
      #"^((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\#(day)|\d\d?:\d\d)([-+:.,\d ]|t|z|[ap]m|utc|gmt|[a-z]{1,3}t\b)*$"#
    guard let text = node.value.text?.trimmed.lowercased(), text.utf8.count <= 40 else { return false }
    return text.range(of: pattern, options: .regularExpression) != nil
  }

  /// A breed that has only been renamed is not missing.
  private static func breeds(of stored: FeedContent, missingFrom content: FeedContent) -> [Breed] {
    let (ids, storedIDs) = (Set(content.breeds.map(\.id)), Set(stored.breeds.map(\.id)))
    let renamed = Set(content.breeds.filter { !storedIDs.contains($0.id) }.compactMap(\.sourceID))
    return stored.breeds.filter { !ids.contains($0.id) && $0.sourceID.map(renamed.contains) != true }
  }

  private static func refuse(_ page: FeedPage, differingAt paths: Set<String>, _ effect: String) throws(BreedError) {
    let values = comparedValues(of: page)
    // A timestamp differs in every reply, so it says nothing about whether this one is an error.
    let paths = paths.subtracting(values.filter(isDate).map(\.name))
    guard !paths.isEmpty, !page.envelope.hasSuccessFlag else { return }
    let present = values.filter { paths.contains($0.name) }.map(\.quotation)
    let others = paths.subtracting(values.map(\.name)).sorted().map { path in
      path == listKey ? "its list is now \"\(page.guessedPath ?? "breeds")\"" : "it has no \"\(path)\""
    }
    let differences = (present + others).prefix(3).joined(separator: ", and ")
    throw BreedError(.malformedFeed, "\(effect), and may be an error: \(differences), unlike before.")
      .suggesting(.reload)
  }
}
