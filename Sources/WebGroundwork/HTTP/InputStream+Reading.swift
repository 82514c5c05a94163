import Foundation

extension InputStream {
  /// Reads a request's body whole, and closes the stream. It blocks until the stream's writer has finished.
  package func readToEnd() throws -> Data {
    if streamStatus == .notOpen { open() }
    defer { close() }
    var body = Data()
    var buffer = [UInt8](repeating: 0, count: 65_536)
    while true {
      let count = read(&buffer, maxLength: buffer.count)
      guard count >= 0 else { throw streamError ?? URLError(.requestBodyStreamExhausted) }
      guard count > 0 else { return body }
      body.append(buffer, count: count)
    }
  }
}
