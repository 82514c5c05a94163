import BreedStore

/// Changes a cache from a process of its own:  CacheProbe FOLDER ORIGIN post|read|signOut|removeAll|scopes PATH
@main
enum CacheProbe {
  static func main() async throws {
    let arguments = CommandLine.arguments
    guard let origin = URL(string: arguments[2]) else { exit(2) }
    // A test holds a write in flight for as long as a busy machine needs, so the write must not end by a time-out.
    let repository = BreedRepository(
      world: .live(urls: URLSet(base: origin), cache: .directory(URL(fileURLWithPath: arguments[1]))),
      options: .init(timeout: .seconds(3600)))
    switch arguments[3] {
    case "post": try await repository.send(.post, .init(verbatim: arguments[4]))
    case "read": print(try await repository.value(Int.self, at: .init(verbatim: arguments[4]), maxAge: .seconds(3600)))
    case "signOut": try await repository.signOut()
    case "scopes":
      for number in 0..<200 {
        let world = World.live(urls: URLSet(base: origin), cache: .inMemory)
        try await BreedRepository(world: world, feed: .standard.scoped(to: "\(number)")).send(.get, "me")
      }
    default: try await repository.cache.removeAll()
    }
  }
}
