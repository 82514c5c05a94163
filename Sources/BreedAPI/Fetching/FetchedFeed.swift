/// What identifies one edition of a feed, and lets the next fetch skip it.
package struct FeedVersion: Sendable, Equatable {
  package var digest: String
  /// The version of the decoder that read it.
  package var decoder: Int
  package var validators: Validators

  package init(digest: String, decoder: Int, validators: Validators) {
    self.digest = digest
    self.decoder = decoder
    self.validators = validators
  }

  /// Whether both stand for the same breeds in the same order.
  package func hasSameContent(as other: FeedVersion?) -> Bool {
    digest == other?.digest && decoder == other?.decoder
  }
}

/// The outcome of a fetch.
package struct FetchedFeed: Sendable {
  package let version: FeedVersion
  /// Nil if it is the same as the known edition's.
  package let content: FeedContent?
}

/// The usable breeds of a feed, in its order, and what had to be left out.
package struct FeedContent: Sendable {
  package var breeds: [Breed]
  package var warnings: [String]

  package init(breeds: [Breed], warnings: [String]) {
    self.breeds = breeds
    self.warnings = warnings
  }
}
