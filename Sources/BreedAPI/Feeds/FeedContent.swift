/// Identifies the stored version of a feed. A later reply is compared with it, both to skip an unchanged one and by
/// ``DataLossGuard``.
package struct FeedVersion: Sendable, Equatable {
  package var digest: String
  /// The version of the decoder that read it.
  package var decoder: Int
  package var format: BreedFeed.Format
  package var validators: Validators?
  /// A digest of each value in the feed's metadata, by its path.
  package var envelope: [String: String]

  package init(
    digest: String = "", decoder: Int = FeedDecoder.version, format: BreedFeed.Format = BreedFeed.Format(),
    validators: Validators? = nil, envelope: [String: String] = [:]
  ) {
    self.digest = digest
    self.decoder = decoder
    self.format = format
    self.validators = validators
    self.envelope = envelope
  }

  /// Whether this release, given `format`, would read the same bytes in the same way.
  package func isCurrent(for format: BreedFeed.Format) -> Bool {
    decoder == FeedDecoder.version && self.format == format
  }

  /// Whether both versions have the same breeds in the same order.
  package func hasSameContent(as other: FeedVersion) -> Bool {
    digest == other.digest && decoder == other.decoder && format == other.format
  }
}

/// A decoded feed: its valid breeds in their order, and warnings about what was skipped.
package struct FeedContent: Sendable {
  package var breeds: [Breed]
  package var warnings: [String]
  package var version: FeedVersion
  /// Whether there were signs of more pages. The last warning then says so.
  package var hasUnreadPages: Bool = false

  package init(breeds: [Breed], warnings: [String], version: FeedVersion = FeedVersion()) {
    self.breeds = breeds
    self.warnings = warnings
    self.version = version
  }
}
