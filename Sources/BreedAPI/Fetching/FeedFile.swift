import BreedSupport

/// Reads a feed from a file. URLSession on Linux cannot.
enum FeedFile {
  /// Reads on a queue of its own and stops at the limit, since the file may be a pipe or a device.
  static func read(_ url: URL) async throws -> Data {
    let result = Promise<Data>()
    DispatchQueue(label: "Breeds.file").async { result.resolve(Result { try contents(ofFile: url.path) }) }
    return try await result.value
  }

  private static func contents(ofFile path: String) throws -> Data {
    func failure() -> BreedError {
      let cause = SystemError()
      return BreedError(code: .transport, message: "Could not read \(path): \(cause).")
    }
    guard let file = fopen(path, "rb") else { throw failure() }
    defer { fclose(file) }
    var status = stat()
    let size = fstat(fileno(file), &status) == 0 ? Int(status.st_size) : 0
    guard size <= SizeLimit.feed.remaining else { throw SizeLimit.feed.error }
    var data = Data(capacity: size)
    var buffer = [UInt8](repeating: 0, count: 1 << 16)
    while case let count = fread(&buffer, 1, buffer.count, file), count > 0 {
      guard data.count + count <= SizeLimit.feed.remaining else { throw SizeLimit.feed.error }
      data.append(buffer, count: count)
    }
    guard ferror(file) == 0 else { throw failure() }
    return data
  }
}
