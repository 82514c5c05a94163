import WebGroundwork

/// The contents of a ``UserDataFile``. Every later release must read what this one writes: see docs/compatibility.md.
protocol UserData: Codable {
  /// The format's version, which the type must also encode under the key `version`.
  static var formatVersion: Int { get }
  /// What the file is called in a message, such as "the favourites".
  static var name: String { get }

  /// What a file that does not exist holds.
  init()
}

/// A JSON file of a person's own data. It is versioned, replaced atomically, locked between processes, and never
/// overwritten if it cannot be read.
struct UserDataFile<Contents: UserData> {
  private struct Version: Decodable {
    let version: Int
  }

  private let url: URL

  /// Removes the temporary file that a killed process may have left.
  init(url: URL) {
    self.url = url
    guard url.isFileURL, access(temporaryFile.path, F_OK) == 0 else { return }
    try? withLock { _ in _ = unlink(temporaryFile.path) }
  }

  /// It needs no lock, because the file is only ever replaced whole.
  func read() throws(BreedError) -> Contents {
    guard url.isFileURL else { throw failure(.unreadableFile, "read", "it is not a file") }
    let json: Data
    do {
      json = try Data(contentsOf: url)
    } catch CocoaError.fileReadNoSuchFile {
      return Contents()
    } catch {
      throw failure(.unreadableFile, "read", "\(SystemError(behind: error))").caused(by: error)
    }
    if let stated = try? JSONDecoder().decode(Version.self, from: json), stated.version != Contents.formatVersion {
      throw failure(.cacheIncompatible, "read", "the file is in format \(stated.version), of another release")
    }
    do {
      return try JSONDecoder().decode(Contents.self, from: json)
    } catch {
      throw failure(.unreadableFile, "read", JSONFault.explain(error, in: json)).caused(by: error)
    }
  }

  /// Reads the file, changes it and writes it, all under the lock, so that no other process's change is lost.
  /// - Returns: The new contents, which are on the disk by then.
  func update(_ change: (inout Contents) -> Void) throws -> Contents {
    guard url.isFileURL else { throw failure(.unreadableFile, "write", "it is not a file") }
    do {
      try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
      return try withLock { folderDescriptor in
        var contents = try read()
        change(&contents)
        try replace(with: encode(contents))
        // Makes the rename survive a loss of power. Some file systems cannot do this for a folder.
        fsync(folderDescriptor)
        return contents
      }
    } catch let error as BreedError {
      throw error
    } catch {
      throw writeFailure(SystemError(behind: error)).caused(by: error)
    }
  }

  func delete() throws {
    guard access(folder.path, F_OK) == 0 else { return }
    try withLock { _ in
      for file in [temporaryFile, url] where unlink(file.path) != 0 && errno != ENOENT {
        throw failure(.other, "delete", "\(SystemError())")
      }
    }
  }

  private var folder: URL { url.deletingLastPathComponent() }

  /// It has one name, and is written only under the lock, so kills cannot make such files pile up.
  private var temporaryFile: URL { folder.appendingPathComponent(".\(url.lastPathComponent).tmp") }

  private func encode(_ contents: Contents) throws(BreedError) -> Data {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]
    do {
      return try encoder.encode(contents)
    } catch {
      throw failure(.other, "write", JSONFault.explain(encodingError: error)).caused(by: error)
    }
  }

  /// `Data.write(options: .atomic)` would leave a temporary file with a random name after each kill.
  private func replace(with json: Data) throws {
    let descriptor = open(temporaryFile.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0o600)
    guard descriptor >= 0 else { throw writeFailure(SystemError()) }
    defer { unlink(temporaryFile.path) }
    let handle = FileHandle(fileDescriptor: descriptor, closeOnDealloc: true)
    try handle.write(contentsOf: json)
    try handle.synchronize()
    guard rename(temporaryFile.path, url.path) == 0 else { throw writeFailure(SystemError()) }
  }

  /// Locks the folder, since the file itself is replaced and a lock file would stay behind. The wait is bounded, because
  /// the caller is on the main actor.
  private func withLock<Result>(_ body: (_ folderDescriptor: Int32) throws -> Result) throws -> Result {
    let descriptor = open(folder.path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { throw writeFailure(SystemError()) }
    defer {
      // A child process that is starting may hold a copy of the descriptor, so closing alone might not unlock.
      flock(descriptor, LOCK_UN)
      close(descriptor)
    }
    let deadline = ContinuousClock.now + .seconds(5)
    while flock(descriptor, LOCK_EX | LOCK_NB) != 0, errno == EWOULDBLOCK {
      guard .now < deadline else { throw failure(.cacheLocked, "write", "another process kept its folder locked") }
      usleep(UInt32.random(in: 100...1000))
    }
    return try body(descriptor)
  }

  private func writeFailure(_ cause: SystemError) -> BreedError {
    failure([ENOSPC, EDQUOT, EFBIG].contains(cause.code) ? .diskFull : .other, "write", "\(cause)")
  }

  private func failure(_ reason: BreedError.Reason, _ verb: String, _ cause: String) -> BreedError {
    BreedError(code: .storage, reason: reason, message: "Could not \(verb) \(Contents.name) at \(url.path): \(cause).")
  }
}
