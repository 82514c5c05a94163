import WebGroundwork

/// A request's streamed body, of which the kit is the only reader.
struct BodyStream: @unchecked Sendable {
  private let stream: InputStream?

  init(_ stream: InputStream?) {
    self.stream = stream
  }

  /// Reads on a queue of its own, since a stream may block until its writer catches up.
  func readToEnd() async throws -> Data {
    try await withCheckedThrowingContinuation { continuation in
      DispatchQueue(label: "HTTPStubs.BodyStream").async {
        continuation.resume(with: Result { try stream?.readToEnd() ?? Data() })
      }
    }
  }
}
