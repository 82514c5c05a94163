/// What identifies one edition of a feed, and lets the next read skip it.
package struct FeedVersion: Sendable, Equatable {
  package var digest: String
  /// The version of the decoder that read it.
  package var decoder: Int
  package var format: BreedFeed.Format
  package var validators: Validators?

  package init(
    digest: String = "", decoder: Int = FeedDecoder.version, format: BreedFeed.Format = BreedFeed.Format(),
    validators: Validators? = nil
  ) {
    self.digest = digest
    self.decoder = decoder
    self.format = format
    self.validators = validators
  }

  /// Whether this release, given `format`, would read the same bytes in the same way.
  package func isCurrent(for format: BreedFeed.Format) -> Bool {
    decoder == FeedDecoder.version && self.format == format
  }

  /// Whether both stand for the same breeds in the same order.
  package func hasSameContent(as other: FeedVersion) -> Bool {
    digest == other.digest && decoder == other.decoder && format == other.format
  }
}

/// One edition of a feed: its usable breeds in its order, and what had to be left out.
package struct FeedContent: Sendable {
  package var breeds: [Breed]
  /// The digest of each breed's record, or zero if the record must be read again; empty if they are unknown.
  package var recordDigests: [UInt64]
  package var warnings: [String]
  package var version: FeedVersion

  package init(breeds: [Breed], recordDigests: [UInt64] = [], warnings: [String], version: FeedVersion = FeedVersion())
  {
    self.breeds = breeds
    self.recordDigests = recordDigests
    self.warnings = warnings
    self.version = version
  }
}
