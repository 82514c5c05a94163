extension World {
  /// A state for a preview to show. More may be added.
  public struct Preview: Sendable, Hashable, RawRepresentable, CaseIterable, CustomDebugStringConvertible {
    /// A stable name, fit for a setting or a launch argument.
    public let rawValue: String

    /// Returns the preview of that name, or `nil` if there is none.
    public init?(rawValue: String) {
      guard let preview = Self.allCases.first(where: { $0.rawValue == rawValue }) else { return nil }
      self = preview
    }

    private init(name: String) {
      rawValue = name
    }

    /// The raw value.
    public var debugDescription: String { rawValue }

    /// A sync gives the 14 bundled breeds.
    public static let loaded: Preview = Preview(name: "loaded")
    /// A sync gives a valid feed with no breeds.
    public static let empty: Preview = Preview(name: "empty")
    /// A sync fails at once, as when offline, with nothing cached.
    public static let failed: Preview = Preview(name: "failed")
    /// The cache starts with the bundled breeds from three days ago, and a sync fails at once.
    public static let stale: Preview = Preview(name: "stale")
    /// A sync never ends.
    public static let loading: Preview = Preview(name: "loading")

    /// Every preview.
    public static var allCases: [Preview] { [.loaded, .empty, .failed, .stale, .loading] }

    // `RawRepresentable` has defaults for these two, but release 1.0 had them as members of the type itself.

    /// Hashes the name.
    public func hash(into hasher: inout Hasher) { hasher.combine(rawValue) }

    /// The name's hash.
    public var hashValue: Int { rawValue.hashValue }
  }

  /// A world in which the standard feed shows `preview`. It never touches the network or the disk.
  public static func preview(_ preview: Preview) -> World {
    .preview(preview, feed: .standard)
  }

  /// A world in which `feed` shows `preview` with the bundled breeds, whatever its URL, scope or format.
  ///
  /// ```swift
  /// let repository = BreedRepository(world: .preview(.stale, feed: feed), feed: feed)
  /// ```
  /// - Parameters:
  ///   - preview: The state that a sync of the feed ends in.
  ///   - feed: The feed that the repository will be given.
  ///   - stubs: Answers the app's other endpoints, and is not changed. A photo that it has no stub for is a placeholder.
  /// - Returns: A world that never touches the network or the disk.
  public static func preview(_ preview: Preview, feed: BreedFeed, stubs: Stubs? = nil) -> World {
    let own = Stubs.bundled()
    if let stubs { own.forward(to: stubs, orElse: !.photo) }
    own.on(.path("/breeds.json") || .breedsEndpoint).reply(preview.reply)
    var world = World(session: own.session, urls: .bundled)
    let source = feed.source(in: world.urls)
    world.substituteFeeds[source] = world.urls.standard
    if preview == .loading {
      // The clock never advances, so the request never times out.
      let clock = ManualClock()
      own.clock = clock
      world.clock = WallClock(clock, start: Date())
    }
    if preview == .stale {
      world.cache = .inMemory(
        holding: BreedCatalog(breeds: Breed.samples, source: source, syncedAt: Date() - 3 * 86_400))
    }
    return world
  }
}

extension World.Preview {
  fileprivate var reply: Stubs.Reply {
    switch self {
    case .empty: .json(#"{"breeds": []}"#)
    case .failed, .stale: .error(.notConnectedToInternet)
    case .loading: .never
    default: .json(embeddedFeeds["breeds.json", default: ""])
    }
  }
}
