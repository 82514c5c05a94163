import BreedFixtures

/// A child process that is awaited without blocking a thread of the cooperative pool.
package struct Subprocess: Sendable {
  package struct Result: Sendable {
    /// The exit status, or the negated signal.
    package let status: Int32
    package let output: Data
    package let errors: String
  }

  /// The `breeds` that was built along with the tests.
  package static var breeds: String { product("breeds") }

  package static func product(_ name: String) -> String {
    let folder = Bundle(for: Folder.self).bundleURL
    return (folder.pathExtension == "xctest" ? folder.deletingLastPathComponent() : folder).path + "/" + name
  }

  private let id: pid_t
  private let folder: Folder

  /// Runs a shell script, with `arguments` as `$1` and so on, in an almost empty environment.
  package init(_ script: String, _ arguments: [String] = []) throws {
    folder = try Folder()
    let words =
      ["/bin/sh", "-c", "exec <\"/dev/null\" >\"$0/out\" 2>\"$0/err\"\n" + script, folder.url.path] + arguments
    let variables = [
      "PATH=\(ProcessInfo.processInfo.environment["PATH"] ?? "/usr/bin:/bin"):/usr/sbin", "HOME=\(folder.url.path)",
      "SWIFT_BACKTRACE=enable=no",
    ]
    let (argv, envp) = (words.map { strdup($0) }, variables.map { strdup($0) })
    defer { for text in argv + envp { free(text) } }
    #if canImport(Glibc)
      var attributes = posix_spawnattr_t()
    #else
      var attributes: posix_spawnattr_t?
    #endif
    // Dispatch's threads block signals, and a child would inherit that.
    var (none, all, id) = (sigset_t(), sigset_t(), pid_t())
    sigemptyset(&none)
    sigfillset(&all)
    posix_spawnattr_init(&attributes)
    defer { posix_spawnattr_destroy(&attributes) }
    posix_spawnattr_setsigmask(&attributes, &none)
    posix_spawnattr_setsigdefault(&attributes, &all)
    posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF))
    guard posix_spawn(&id, "/bin/sh", nil, &attributes, argv + [nil], envp + [nil]) == 0 else {
      throw POSIXError(.ENOEXEC)
    }
    self.id = id
  }

  /// Call it before `result()`, after which the id may be another process's.
  package func send(_ signal: Int32) {
    kill(id, signal)
  }

  /// What it has printed so far.
  package var output: String { (try? Data(contentsOf: folder["out"]).text) ?? "" }

  package func result() async throws -> Result {
    let status = await withCheckedContinuation { continuation in
      Thread.detachNewThread {
        var status: Int32 = 0
        while waitpid(id, &status, 0) < 0, errno == EINTR {}
        continuation.resume(returning: status & 0x7F == 0 ? status >> 8 : -(status & 0x7F))
      }
    }
    return Result(
      status: status, output: try Data(contentsOf: folder["out"]), errors: try Data(contentsOf: folder["err"]).text)
  }
}
