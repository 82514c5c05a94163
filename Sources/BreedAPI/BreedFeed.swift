import WebGroundwork

/// Which feed to read: a member of the world's URL set, or any URL or file.
///
/// ```swift
/// let feed = BreedFeed.url(url).withAPIKey(key)
/// ```
public struct BreedFeed: Sendable, Hashable, CustomStringConvertible, CustomReflectable {
  private enum Place: Hashable {
    case variant(Variant)
    case url(URL)
    case off
  }

  /// One of the four feeds of a URL set, for a debug menu, a setting or a launch argument.
  ///
  /// ```swift
  /// let feed = BreedFeed.Variant(rawValue: "with-more")?.feed ?? .standard
  /// ```
  public enum Variant: String, Sendable, CaseIterable {
    /// The ordinary feed.
    case standard
    /// A valid feed with no breeds.
    case empty
    /// A reply that is not a feed.
    case malformed
    /// The ordinary feed with more breeds.
    case withMore = "with-more"

    /// The feed that it stands for.
    public var feed: BreedFeed { BreedFeed(place: .variant(self)) }
  }

  private static let offURL: URL = URL(literal: "breeds:off")

  private let place: Place
  package private(set) var format: Format = Format()
  package private(set) var apiKey: String?
  package private(set) var scope: String?

  /// The URL set's ordinary feed.
  public static let standard: BreedFeed = Variant.standard.feed
  /// The URL set's valid feed with no breeds.
  public static let empty: BreedFeed = Variant.empty.feed
  /// The URL set's reply that is not a feed.
  public static let malformed: BreedFeed = Variant.malformed.feed
  /// The URL set's longer feed.
  public static let withMore: BreedFeed = Variant.withMore.feed
  /// TheCatAPI's list of breeds. It needs a key: see ``withAPIKey(_:)``.
  public static let theCatAPI: BreedFeed = .url(URL(literal: "https://api.thecatapi.com/v1/breeds"))
  /// No feed, for an app that only uses its own backend. Nothing is synced, and the state is empty. It can have a scope, and
  /// a key for the backend.
  public static let off: BreedFeed = BreedFeed(place: .off)

  /// The feed at an HTTP, HTTPS or file URL. A user name and password in it are sent as Basic authorization.
  public static func url(_ url: URL) -> BreedFeed { BreedFeed(place: .url(url)) }

  /// Returns this feed with a key, which is sent as `x-api-key` only to the feed's origin. It is never stored.
  ///
  /// A file, the sample feed and ``off`` take no key, so theirs is sent to the backend.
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

  /// Returns this feed with a scope, which gives it separate breeds and JSON in the cache, and its own cookies
  /// and favourites. The backend's origin and the scope are an account.
  ///
  /// A scope is stored, so it must not be a secret. It is never sent.
  ///
  /// ```swift
  /// let feed = BreedFeed.theCatAPI.scoped(to: "ada")
  /// ```
  public func scoped(to scope: String) -> BreedFeed {
    var feed = self
    feed.scope = scope
    return feed
  }

  /// The feed's name or URL, without any password or key.
  public var description: String {
    switch place {
    case .variant(let variant): "\(variant)"
    case .url(let url): Credentials(in: url, apiKey: apiKey).publicURL.absoluteString
    case .off: "off"
    }
  }

  /// Keeps the key out of `dump` and of test failures.
  public var customMirror: Mirror { Mirror(self, children: ["feed": description]) }

  package var isOff: Bool { place == .off }

  /// With no `baseURL`, paths are resolved beside this URL. That holds for ``off`` too, unless it is the sample feed's.
  package func url(in urls: URLSet) -> URL {
    switch place {
    case .variant(.standard): urls.standard
    case .variant(.empty): urls.empty
    case .variant(.malformed): urls.malformed
    case .variant(.withMore): urls.withMore
    case .url(let url): url
    case .off: urls.standard.origin == URLSet.sampleOrigin ? Self.offURL : urls.standard
    }
  }

  /// Returns the URL under which the feed is cached and shown, without any password or key. A scope is its fragment.
  public func source(in urls: URLSet) -> URL {
    let url = isOff ? Self.offURL : credentials(in: urls).publicURL
    guard let scope, var parts = URLComponents(url: url, resolvingAgainstBaseURL: true) else { return url }
    parts.fragment = "scope=" + scope
    return parts.url ?? url
  }

  package func credentials(in urls: URLSet) -> Credentials { Credentials(in: url(in: urls), apiKey: apiKey) }
}

extension URL {
  /// The scope of the feed that has this source; empty if it has none.
  package var feedScope: String { String((fragment(percentEncoded: false) ?? "").dropFirst("scope=".count)) }
}
