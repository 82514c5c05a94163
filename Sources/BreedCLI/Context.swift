import BreedFixtures
import WebGroundwork

/// What a command needs to run: its arguments, the console, the cache and the repositories.
struct Context: Sendable {
  static let nothingSynced: Exit = .failure("Nothing has been synced yet.", hint: "Run `breeds sync` first.")

  let tool: Tool
  let invocation: Invocation
  let console: Console
  /// Created once, so that a command opens the file once.
  private let openCache = Lazy<BreedCache>()

  init(tool: Tool, invocation: Invocation, console: Console) {
    self.tool = tool
    self.invocation = invocation
    self.console = console
  }

  var wantsJSON: Bool { invocation.has(.json) }

  var cacheDirectory: URL {
    if let path = invocation[.cacheDirectory] ?? tool.variable("BREEDS_CACHE_DIR") { return URL(typedPath: path) }
    // The XDG specification says to ignore a relative path.
    if let base = tool.variable("XDG_CACHE_HOME"), base.hasPrefix("/") { return URL(typedPath: base + "/breeds") }
    if let base = tool.variable("HOME").flatMap(Platform.cachesFolder) { return URL(typedPath: base + "/breeds") }
    return CacheLocation.standard.predecessorURL ?? URL(typedPath: "breeds")
  }

  var cache: BreedCache {
    openCache.value { [console] in BreedCache(.directory(cacheDirectory)) { console.warn($0.message) } }
  }

  /// The repository that syncs `source`, and sends its events to `onEvent`.
  func repository(for source: Source, onEvent: @escaping @Sendable (BreedEvent) -> Void) throws -> BreedRepository {
    var world = source.isBundled ? .bundled() : tool.world
    world.clock = tool.world.clock
    world.cache = .directory(cacheDirectory)
    var options = try options()
    options.onEvent = { event in
      show(event)
      onEvent(event)
    }
    return BreedRepository(world: world, feed: source.feed, options: options)
  }

  /// The repository that fetches photos. It never uses the bundled world, which would return a placeholder.
  func photoRepository(for feed: BreedFeed) throws -> BreedRepository {
    var world = tool.world
    world.cache = .directory(cacheDirectory)
    return BreedRepository(world: world, feed: feed, options: try options())
  }

  /// A photo that was fetched with a key is that key's, but the command reads all that is cached.
  func photo(of breed: Breed, in cached: BreedCache.Feed) async throws -> Data {
    let named = try Source(invocation, tool: tool) ?? (try? Source.fromEnvironment(tool: tool))
    let source = named.flatMap { $0.url == cached.source ? $0 : nil } ?? Source(.url(cached.source), tool: tool)
    do {
      return try await photoRepository(for: source.feed).photo(for: breed)
    } catch let error as BreedError {
      guard let photo = try? await cache.photo(of: breed, from: cached.source) else { throw error }
      return photo
    }
  }

  /// The cached feed that the source options choose, or else the one that was synced last.
  func cachedFeed() async throws -> BreedCache.Feed {
    let source = try Source(invocation, tool: tool)
    if let feed = try await cache.usage().feeds.first(where: { source == nil || $0.source == source?.url }) {
      return feed
    }
    guard let source else { throw Self.nothingSynced }
    throw Exit.failure(
      "\(source.label) has not been synced yet.", hint: "Run `breeds sync` with the same source first.")
  }

  func catalog(of feed: BreedCache.Feed) async throws -> BreedCatalog {
    guard let catalog = try await cache.catalog(from: feed.source) else { throw Self.nothingSynced }
    return catalog
  }

  /// The cached breed that the operands name. An exact name reads only one row.
  func namedBreed() async throws -> (breed: Breed, feed: BreedCache.Feed) {
    let name = invocation.operands.joined(separator: " ")
    let feed = try await cachedFeed()
    if let breed = try await cache.breed(id: Breed(name: name).id, from: feed.source) { return (breed, feed) }
    return (try await breed(named: name, in: catalog(of: feed)), feed)
  }

  func breed(named name: String, in catalog: BreedCatalog) throws(Exit) -> Breed {
    let lookup = catalog.lookUp(name)
    if let breed = lookup.breed { return breed }
    let rest = lookup.suggestions.count - 8
    let names =
      lookup.suggestions.prefix(8).map { ($0.isNamesake ? $0.id : $0.name).excerpt() }.joined(separator: ", ")
      + (rest > 0 ? " and \(rest) more" : "")
    if lookup.isAmbiguous {
      throw Exit.notFound("\"\(name.excerpt())\" fits several breeds.", hint: "Choose from: \(names).")
    }
    throw Exit.notFound(
      "There is no breed named \"\(name.excerpt())\" in \(Source.label(for: catalog.source)).",
      hint: (names.isEmpty ? "Run `breeds list` to see what it has." : "The nearest names: \(names).")
        + Advice.noteIfSample(catalog))
  }

  /// How long ago `date` was, such as "3 minutes ago".
  func age(of date: Date) -> String {
    let seconds = tool.world.clock.now.timeIntervalSince(date).rounded(.down)
    guard seconds >= 0 else { return "at a time in the future" }
    return seconds < 10 ? "just now" : Duration.seconds(min(seconds, 1e9)).inWords + " ago"
  }

  private func options() throws -> BreedRepository.Options {
    var options = BreedRepository.Options()
    options.timeout = try invocation.duration(.timeout) ?? options.timeout
    guard options.timeout > .zero else { throw Exit.usage("--timeout must be more than zero.") }
    options.onEvent = show
    return options
  }

  @Sendable private func show(_ event: BreedEvent) {
    if event.kind == .repair {
      console.warn(event.message)
    } else if invocation.has(.verbose) {
      console.trace(event.message)
    }
  }
}

extension URL {
  /// Expands a leading tilde, which the shell does not do in `--flag=~/path`.
  init(typedPath path: String) {
    let expanded = path.hasPrefix("~/") ? NSHomeDirectory() + path.dropFirst() : path
    self = URL(fileURLWithPath: expanded, isDirectory: false).absoluteURL
  }
}
