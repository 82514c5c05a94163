extension World {
  /// A state for a preview to show. More may be added.
  public struct Preview: Sendable, Hashable, RawRepresentable, CaseIterable {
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
    let stubs = Stubs.bundled()
    let feed = stubs.on(.path("/breeds.json"))
    var world = World(session: stubs.session, urls: .bundled)
    switch preview {
    case .empty:
      feed.reply(.json(#"{"breeds": []}"#))
    case .failed, .stale:
      feed.reply(.error(.notConnectedToInternet))
    case .loading:
      feed.reply(.never)
      // On a clock that stands still, no time-out ever comes.
      let clock = ManualClock()
      stubs.clock = clock
      world.clock = WallClock(clock, start: Date())
    default:
      break
    }
    if preview == .stale {
      world.cache = .inMemory(
        holding: BreedCatalog(breeds: Breed.samples, source: world.urls.standard, syncedAt: Date() - 3 * 86_400))
    }
    return world
  }
}
