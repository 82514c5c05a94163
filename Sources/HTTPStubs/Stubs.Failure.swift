extension Stubs {
  /// An error of the kit itself, as opposed to one that a stub was told to give.
  public struct Failure: Error, Equatable, LocalizedError, CustomStringConvertible {
    /// The kind of a failure. More may be added.
    public struct Code: Sendable, Hashable, CustomStringConvertible {
      /// The code's name.
      public let description: String

      /// No stub matched the request.
      public static let unmatched: Code = Code(description: "unmatched")
      /// The platform does not let a stub answer this kind of request.
      public static let unsupported: Code = Code(description: "unsupported")
      /// A reply could not be built, as when its file is missing.
      public static let invalidReply: Code = Code(description: "invalidReply")
      /// A HAR file could not be read.
      public static let invalidArchive: Code = Code(description: "invalidArchive")
      /// A HAR entry matched, but the file does not hold its body.
      public static let bodyNotRecorded: Code = Code(description: "bodyNotRecorded")
    }

    /// The kind of failure.
    public let code: Code
    /// What went wrong, for a person.
    public let description: String

    init(_ code: Code, _ description: String) {
      self.code = code
      self.description = description
    }

    /// The same text as ``description``.
    public var errorDescription: String? { description }
  }
}
