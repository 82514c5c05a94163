import Foundation

/// What the command does differently on each system.
enum Platform {
  /// The caches folder under `home`. Foundation's own lookup would ignore a `HOME` that a test injects.
  static func cachesFolder(home: String) -> String? {
    #if os(Linux)
      home + "/.cache"
    #else
      nil
    #endif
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
