import WebGroundwork

/// Which feed to read: a member of the world's URL set, or any URL or file.
///
/// ```swift
/// let feed = BreedFeed.url(url).withAPIKey(key)
/// ```
public struct BreedFeed: Sendable, Hashable, CustomStringConvertible, CustomReflectable {
  private enum Place: Hashable {
    case standard, empty, malformed, withMore
    case url(URL)
  }

  /// One of the four feeds of a URL set, for a debug menu, a setting or a launch argument.
  ///
  /// ```swift
  /// let feed = BreedFeed.Variant(rawValue: "with-more")?.feed ?? .standard
  /// ```
  public struct Variant: Sendable, Hashable, RawRepresentable, CaseIterable, CustomDebugStringConvertible {
    /// A stable name: `standard`, `empty`, `malformed` or `with-more`.
    public let rawValue: String
    /// The feed that it stands for.
    public let feed: BreedFeed

    /// Returns the variant of that name, or `nil` if there is none.
    public init?(rawValue: String) {
      guard let variant = Self.allCases.first(where: { $0.rawValue == rawValue }) else { return nil }
      self = variant
    }

    private init(_ rawValue: String, _ feed: BreedFeed) {
      self.rawValue = rawValue
      self.feed = feed
    }

    /// The raw value.
    public var debugDescription: String { rawValue }

    /// The ordinary feed.
    public static let standard: Variant = Variant("standard", .standard)
    /// A valid feed with no breeds.
    public static let empty: Variant = Variant("empty", .empty)
    /// A reply that is not a feed.
    public static let malformed: Variant = Variant("malformed", .malformed)
    /// The ordinary feed with more breeds.
    public static let withMore: Variant = Variant("with-more", .withMore)

    /// Every variant.
    public static var allCases: [Variant] { [.standard, .empty, .malformed, .withMore] }
  }

  private let place: Place
  package private(set) var format: Format = Format()
  package private(set) var apiKey: String?
  package private(set) var scope: String?

  /// The URL set's ordinary feed.
  public static let standard: BreedFeed = BreedFeed(place: .standard)
  /// The URL set's valid feed with no breeds.
  public static let empty: BreedFeed = BreedFeed(place: .empty)
  /// The URL set's reply that is not a feed.
  public static let malformed: BreedFeed = BreedFeed(place: .malformed)
  /// The URL set's longer feed.
  public static let withMore: BreedFeed = BreedFeed(place: .withMore)
  /// TheCatAPI's list of breeds. It needs a key: see ``withAPIKey(_:)``.
  public static let theCatAPI: BreedFeed = .url(URL(literal: "https://api.thecatapi.com/v1/breeds"))

  /// The feed at an HTTP, HTTPS or file URL. A user name and password in it are sent as Basic authorization.
  public static func url(_ url: URL) -> BreedFeed { BreedFeed(place: .url(url)) }

  /// Returns this feed with a key, which is sent as `x-api-key` to the feed's origin only and is never stored.
  public func withAPIKey(_ key: String?) -> BreedFeed {
    var feed = self
    feed.apiKey = key.map(\.trimmed).flatMap { $0.isEmpty ? nil : $0 }
    return feed
  }

  /// Returns this feed with a format. What was cached under another format is read again at the next sync.
  public func reading(_ format: Format) -> BreedFeed {
    var feed = self
    feed.format = format
    return feed
  }

  /// Returns this feed with a scope, which gives it separate breeds and JSON in the cache, as for an account or a
  /// language.
  ///
  /// Without a scope, one URL is one feed, whatever the key, the headers or the format. A scope is stored, so it must not
  /// be a secret. It is never sent.
  ///
  /// ```swift
  /// let feed = BreedFeed.theCatAPI.scoped(to: "ada/fr")
  /// ```
  public func scoped(to scope: String) -> BreedFeed {
    var feed = self
    feed.scope = scope
    return feed
  }

  /// The feed's name or URL, without any password or key.
  public var description: String {
    if case .url(let url) = place { Credentials(in: url, apiKey: apiKey).publicURL.absoluteString } else { "\(place)" }
  }

  /// Keeps the key out of `dump` and of test failures.
  public var customMirror: Mirror { Mirror(self, children: ["feed": description]) }

  func url(in urls: URLSet) -> URL {
    switch place {
    case .standard: urls.standard
    case .empty: urls.empty
    case .malformed: urls.malformed
    case .withMore: urls.withMore
    case .url(let url): url
    }
  }

  /// Returns the URL under which the feed is cached and shown, without any password or key. A scope is its fragment.
  public func source(in urls: URLSet) -> URL {
    let url = credentials(in: urls).publicURL
    guard let scope, var parts = URLComponents(url: url, resolvingAgainstBaseURL: true) else { return url }
    parts.fragment = "scope=" + scope
    return parts.url ?? url
  }

  package func credentials(in urls: URLSet) -> Credentials { Credentials(in: url(in: urls), apiKey: apiKey) }
}
