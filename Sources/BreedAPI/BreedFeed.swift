import BreedSupport

/// Which feed to read: a member of the world's URL set, or any URL or file.
public struct BreedFeed: Sendable, Hashable, CustomStringConvertible, CustomReflectable {
  private enum Place: Hashable {
    case standard, empty, malformed, withMore
    case url(URL)
  }

  private let place: Place
  package private(set) var apiKey: String?

  /// The URL set's ordinary feed.
  public static let standard: BreedFeed = BreedFeed(place: .standard)
  /// The URL set's valid feed with no breeds.
  public static let empty: BreedFeed = BreedFeed(place: .empty)
  /// The URL set's reply that is not a feed.
  public static let malformed: BreedFeed = BreedFeed(place: .malformed)
  /// The URL set's longer feed.
  public static let withMore: BreedFeed = BreedFeed(place: .withMore)
  /// TheCatAPI's list of breeds. Give it a key with ``withAPIKey(_:)``.
  public static let theCatAPI: BreedFeed = .url(URL(literal: "https://api.thecatapi.com/v1/breeds"))

  /// The feed at an HTTP, HTTPS or file URL. A user name and password in it are sent as Basic authorization.
  public static func url(_ url: URL) -> BreedFeed { BreedFeed(place: .url(url)) }

  /// Returns this feed with a key, which is sent as `x-api-key` to the feed's origin only and is never stored.
  public func withAPIKey(_ key: String?) -> BreedFeed {
    BreedFeed(place: place, apiKey: key.map(\.trimmed).flatMap { $0.isEmpty ? nil : $0 })
  }

  /// The feed's name or URL, without any password or key.
  public var description: String {
    if case .url(let url) = place { Secrets(in: url, apiKey: apiKey).publicURL.absoluteString } else { "\(place)" }
  }

  /// Keeps the key out of `dump` and of test failures.
  public var customMirror: Mirror { Mirror(self, children: ["feed": description]) }

  package func url(in urls: URLSet) -> URL {
    switch place {
    case .standard: urls.standard
    case .empty: urls.empty
    case .malformed: urls.malformed
    case .withMore: urls.withMore
    case .url(let url): url
    }
  }

  /// Returns the URL under which the feed is cached and shown, without any password or key.
  public func source(in urls: URLSet) -> URL {
    Secrets(in: url(in: urls), apiKey: apiKey).publicURL
  }
}
