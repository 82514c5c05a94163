import WebGroundwork

/// A log event: a request, a reply, a failure, a retry or a cache repair. It holds no key, password or control
/// character.
///
/// ```swift
/// options.onEvent = { event in print(event) }  // "GET https://…", "HTTP 200 from https://…, 41838 bytes"
/// ```
public struct BreedEvent: Sendable, Hashable, CustomStringConvertible {
  /// What kind of thing happened. More may be added.
  public struct Kind: Sendable, Hashable, RawRepresentable, CustomDebugStringConvertible {
    /// A stable name.
    public let rawValue: String

    /// Creates a kind from its name.
    public init(rawValue: String) {
      self.rawValue = rawValue
    }

    /// The raw value.
    public var debugDescription: String { rawValue }

    /// A request is being sent, or a file is being read. Each redirect, retry and page has an event of its own.
    public static let request: Kind = Kind(rawValue: "request")
    /// A server answered, with any status.
    public static let reply: Kind = Kind(rawValue: "reply")
    /// A request ended with no reply.
    public static let failure: Kind = Kind(rawValue: "failure")
    /// A request will be sent again after a wait.
    public static let retry: Kind = Kind(rawValue: "retry")
    /// The cache was corrupt and has been replaced.
    public static let repair: Kind = Kind(rawValue: "repair")
  }

  /// What kind of thing happened.
  public let kind: Kind
  /// A human-readable description on one line. Its wording may change in any release.
  public let message: String
  /// The URL or file that was requested.
  public let url: URL?
  /// The status of a reply.
  public let httpStatus: Int?

  package init(kind: Kind, message: String, url: URL? = nil, httpStatus: Int? = nil) {
    self.kind = kind
    self.message = message.printable
    self.url = url
    self.httpStatus = httpStatus
  }

  /// The same text as ``message``.
  public var description: String { message }
}
