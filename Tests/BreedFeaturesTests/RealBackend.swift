import BreedFeatures
import TestSupport
import Testing

/// A server of Tests/Backends on 127.0.0.1, and the devices that use it. `Scripts/check-backends` installs the servers.
@MainActor struct RealBackend {
  nonisolated static let installed: String? = ProcessInfo.processInfo.environment["INSTALLED_BACKENDS"]

  /// The server may start later than the app, so its port is chosen here, below those that the system hands out.
  private let port = Int.random(in: 20_000..<32_000)
  private let name: String
  private let folder: Folder

  init(_ name: String) throws {
    self.name = name
    folder = try Folder()
  }

  var origin: String { "http://127.0.0.1:\(port)" }

  /// Runs the server for as long as `body` takes.
  func serve(_ body: () async throws -> Void) async throws {
    let installed = try #require(Self.installed)
    let script = packageRoot.appendingPathComponent("Tests/Backends/\(name)_backend.py").path
    let server = try Subprocess(
      #"exec "$@" 2>&1"#, [installed + "/python/bin/python", "-B", script, "\(port)", folder.url.path, installed])
    defer { server.send(SIGKILL) }
    try await eventually(within: .seconds(240)) { folder.names.contains { ["ready", "failed"].contains($0) } }
    try #require(folder.names.contains("ready"), "\(server.output)")
    try await body()
  }

  /// Lets the next write have its effect, and then closes its connection.
  func loseNextReply() throws { try folder.write("lose", "") }

  /// Starts the app on a device. A second call for that device is a restart.
  @available(iOS 17, macOS 14, *)
  func launch(_ device: String, feed: BreedFeed = .off, options: BreedRepository.Options) -> BreedLibrary {
    let world = World.live(cache: .directory(folder[device]), userData: .directory(folder[device]))
    return BreedLibrary(BreedRepository(world: world, feed: feed.scoped(to: "ada"), options: options))
  }
}
