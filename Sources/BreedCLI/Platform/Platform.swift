import Foundation

/// What the command does differently on each system.
enum Platform {
  /// The caches folder under `home`, where Foundation would not heed an injected `HOME`.
  static func cachesFolder(home: String) -> String? {
    #if os(Linux)
      home + "/.cache"
    #else
      nil
    #endif
  }

  /// Replaces a file whole or not at all. On Linux the new file has no name until it is complete, so that a process
  /// that is killed leaves no part of it behind.
  static func replace(_ file: URL, with data: Data) throws {
    #if os(Linux)
      let folder = file.deletingLastPathComponent().path
      // O_TMPFILE, a macro that Swift does not import. Some file systems do not have it.
      let descriptor = open(folder, 0o20_000_000 | O_DIRECTORY | O_WRONLY, 0o666)
      if descriptor >= 0 {
        defer { close(descriptor) }
        try FileHandle(fileDescriptor: descriptor).write(contentsOf: data)
        if let mode = try? FileManager.default.attributesOfItem(atPath: file.path)[.posixPermissions] as? Int {
          fchmod(descriptor, mode_t(mode))
        }
        func link(to path: String) -> Bool {
          linkat(AT_FDCWD, "/proc/self/fd/\(descriptor)", AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0
        }
        // A link cannot take an existing name, so the whole file has another for the instant before the rename.
        let spare = "\(folder)/.breeds-\(UUID().uuidString)"
        if fsync(descriptor) == 0, link(to: file.path) || link(to: spare) && rename(spare, file.path) == 0 { return }
        unlink(spare)
      }
    #endif
    try data.write(to: file, options: .atomic)
  }

  /// Returns the program's output, or nil if it failed.
  static func run(_ program: String, arguments: [String], variables: [String: String]) throws -> Data? {
    #if os(Linux) || os(macOS)
      let process = Process()
      let pipe = Pipe()
      process.executableURL = URL(fileURLWithPath: program)
      process.arguments = arguments
      process.environment = variables
      process.standardInput = FileHandle.nullDevice
      process.standardError = FileHandle.nullDevice
      process.standardOutput = pipe
      try process.run()
      let output = try pipe.fileHandleForReading.readToEnd()
      process.waitUntilExit()
      return process.terminationStatus == 0 ? output : nil
    #else
      return nil
    #endif
  }
}
