/// A request's streamed body, of which the kit is the only reader.
struct BodyStream: @unchecked Sendable {
  private let stream: InputStream?

  init(_ stream: InputStream?) {
    self.stream = stream
  }

  /// Reads on a queue of its own, since a stream may block until its writer catches up.
  func readToEnd() async throws -> Data {
    try await withCheckedThrowingContinuation { continuation in
      DispatchQueue(label: "HTTPStubs.BodyStream").async { continuation.resume(with: Result(catching: read)) }
    }
  }

  private func read() throws -> Data {
    guard let stream else { return Data() }
    if stream.streamStatus == .notOpen { stream.open() }
    defer { stream.close() }
    var body = Data()
    var buffer = [UInt8](repeating: 0, count: 65_536)
    while true {
      let count = stream.read(&buffer, maxLength: buffer.count)
      guard count >= 0 else { throw stream.streamError ?? URLError(.requestBodyStreamExhausted) }
      guard count > 0 else { return body }
      body.append(buffer, count: count)
    }
  }
}
