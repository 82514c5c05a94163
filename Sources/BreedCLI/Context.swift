import BreedFixtures
import BreedSupport

/// What a command has to work with: its arguments, the console, and the way to the core.
struct Context: Sendable {
  let tool: Tool
  let invocation: Invocation
  let console: Console

  var wantsJSON: Bool { invocation.has(.json) }

  var cacheDirectory: URL {
    if let path = invocation[.cacheDirectory] ?? tool.variable("BREEDS_CACHE_DIR") { return URL(typedPath: path) }
    // The XDG specification has a relative path ignored.
    if let base = tool.variable("XDG_CACHE_HOME"), base.hasPrefix("/") { return URL(typedPath: base + "/breeds") }
    #if os(Linux)
      if let home = tool.variable("HOME") { return URL(typedPath: home + "/.cache/breeds") }
    #endif
    return CacheLocation.standard.directoryURL ?? URL(typedPath: "breeds")
  }

  var cache: CacheInspector { CacheInspector(.directory(cacheDirectory), warn: console.warn) }

  /// The repository that syncs `source`.
  func repository(for source: Source) throws -> BreedRepository {
    var world = source.isBundled ? .bundled() : tool.world
    (world.clock, world.cache) = (tool.world.clock, .directory(cacheDirectory))
    return BreedRepository(world: world, feed: source.feed, options: try options())
  }

  /// The repository that fetches photos. Never the bundled world's, which would answer with its placeholder.
  func photoRepository() throws -> BreedRepository {
    var world = tool.world
    world.cache = .directory(cacheDirectory)
    return BreedRepository(world: world, options: try options())
  }

  /// The cached catalogue of the chosen feed, or else of the one that was synced last.
  func cachedCatalog(narrowedTo name: String? = nil) async throws -> BreedCatalog {
    let source = try Source(invocation, tool: tool)
    if let catalog = try await cache.catalog(of: source?.url, narrowedTo: name) { return catalog }
    guard let source else { throw Exit.failure("Nothing has been synced yet.", hint: "Run `breeds sync` first.") }
    throw Exit.failure(
      "\(source.label) has not been synced yet.", hint: "Run `breeds sync` with the same source first.")
  }

  /// The cached breed that the operands name.
  func namedBreed() async throws -> (breed: Breed, catalog: BreedCatalog) {
    let name = invocation.operands.joined(separator: " ")
    let catalog = try await cachedCatalog(narrowedTo: name)
    let lookup = catalog.lookUp(name)
    if let breed = lookup.breed { return (breed, catalog) }
    let rest = lookup.suggestions.count - 8
    let names =
      lookup.suggestions.prefix(8).map { $0.name.excerpt() }.joined(separator: ", ")
      + (rest > 0 ? " and \(rest) more" : "")
    if lookup.isAmbiguous {
      throw Exit.notFound("\"\(name.excerpt())\" fits several breeds.", hint: "Choose from: \(names).")
    }
    throw Exit.notFound(
      "There is no breed named \"\(name.excerpt())\" in \(Source.label(for: catalog.source)).",
      hint: names.isEmpty ? "Run `breeds list` to see what it has." : "The nearest names: \(names).")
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
    if invocation.has(.verbose) { options.onEvent = { [console] in console.trace($0.message) } }
    return options
  }
}

extension URL {
  /// A path as a person gave it. The shell leaves a tilde alone in `--flag=~/path`.
  init(typedPath path: String) {
    let expanded = path.hasPrefix("~/") ? NSHomeDirectory() + path.dropFirst() : path
    self = URL(fileURLWithPath: expanded, isDirectory: false).absoluteURL
  }
}
