import BreedFixtures
import WebGroundwork

/// A server on 127.0.0.1 that writes whatever bytes a test wants, well-formed or not. A connection serves
/// one request, unless the handler answers with `replyAndKeepAlive`.
///
/// The example's tests and the benchmark use this file through symbolic links, so it depends only on `Locked`.
package final class LoopbackServer: Sendable {
  package struct Exchange: Sendable {
    fileprivate let socket: Int32
    fileprivate let isKeptAlive = Locked(false)
    package let method: String
    package let target: String
    /// By lowercase name.
    package let headers: [String: String]
    package let body: Data

    /// Returns false once the client has gone.
    @discardableResult
    package func send(_ data: Data) -> Bool {
      var rest = data[...]
      while !rest.isEmpty {
        let count = rest.withUnsafeBytes { write(socket, $0.baseAddress, $0.count) }
        guard count > 0 else { return false }
        rest = rest.dropFirst(count)
      }
      return true
    }

    @discardableResult
    package func send(_ text: String) -> Bool { send(Data(text.utf8)) }

    package func head(_ status: Int, _ headers: [String] = []) {
      send((["HTTP/1.1 \(status) Status", "Connection: close"] + headers + ["", ""]).joined(separator: "\r\n"))
    }

    package func reply(_ status: Int = 200, _ headers: [String] = [], body: Data) {
      head(status, ["Content-Length: \(body.count)"] + headers)
      send(body)
    }

    package func reply(_ status: Int = 200, _ headers: [String] = [], text: String = "") {
      reply(status, headers, body: Data(text.utf8))
    }

    package func replyAndKeepAlive(text: String) {
      isKeptAlive.withLock { $0 = true }
      send("HTTP/1.1 200 OK\r\nContent-Length: \(text.utf8.count)\r\n\r\n" + text)
    }

    @discardableResult
    package func chunk(_ data: Data) -> Bool {
      send(Data("\(String(data.count, radix: 16))\r\n".utf8) + data + Data("\r\n".utf8))
    }

    /// Makes the connection close with a TCP reset.
    package func reset() {
      var option = linger(l_onoff: 1, l_linger: 0)
      setsockopt(socket, SOL_SOCKET, SO_LINGER, &option, socklen_t(MemoryLayout<linger>.size))
    }

    /// Blocks until the client closes the connection.
    package func waitForHangUp() {
      var byte: UInt8 = 0
      while read(socket, &byte, 1) > 0 {}
    }
  }

  package let origin: String
  private let listener: Int32
  private let log = Locked<[Exchange]>([])
  private let isStopped = Locked(false)
  private let address: sockaddr_in

  package init(_ handle: @escaping @Sendable (Exchange) -> Void) throws {
    signal(SIGPIPE, SIG_IGN)
    let listener = Self.makeSocket()
    var address = sockaddr_in()
    (address.sin_family, address.sin_addr.s_addr) = (sa_family_t(AF_INET), inet_addr("127.0.0.1"))
    let isListening = Self.withAddress(&address) { pointer, size in
      var size = size
      return bind(listener, pointer, size) == 0 && listen(listener, 128) == 0
        && getsockname(listener, pointer, &size) == 0
    }
    guard isListening else { throw POSIXError(.EADDRNOTAVAIL) }
    (self.listener, self.address, origin) = (listener, address, "http://127.0.0.1:\(address.sin_port.bigEndian)")
    Thread.detachNewThread { [log, isStopped] in
      defer { close(listener) }
      while case let socket = accept(listener, nil, nil), socket >= 0 {
        _ = fcntl(socket, F_SETFD, FD_CLOEXEC)
        guard !isStopped.value else {
          _ = close(socket)
          return
        }
        Thread.detachNewThread {
          defer { close(socket) }
          while let exchange = Self.readRequest(from: socket) {
            log.withLock { $0.append(exchange) }
            handle(exchange)
            guard exchange.isKeptAlive.value else { return }
          }
        }
      }
    }
  }

  deinit {
    // Only a connection wakes `accept` on every platform.
    isStopped.withLock { $0 = true }
    var (address, socket) = (address, Self.makeSocket())
    _ = Self.withAddress(&address) { connect(socket, $0, $1) }
    close(socket)
  }

  package var requests: [Exchange] { log.value }

  private static func makeSocket() -> Int32 {
    #if canImport(Glibc)
      socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
    #else
      socket(AF_INET, SOCK_STREAM, 0)
    #endif
  }

  private static func withAddress<Value>(
    _ address: inout sockaddr_in, _ body: (UnsafeMutablePointer<sockaddr>, socklen_t) -> Value
  ) -> Value {
    withUnsafeMutablePointer(to: &address) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { body($0, socklen_t(MemoryLayout<sockaddr_in>.size)) }
    }
  }

  private static func readRequest(from socket: Int32) -> Exchange? {
    var (head, byte): ([UInt8], UInt8) = ([], 0)
    while head.suffix(4) != [13, 10, 13, 10] {
      guard read(socket, &byte, 1) == 1 else { return nil }
      head.append(byte)
    }
    let lines = String(decoding: head, as: UTF8.self).split(whereSeparator: \.isNewline)
    let fields = lines.dropFirst().map { $0.split(separator: ":", maxSplits: 1, omittingEmptySubsequences: false) }
    let headers = Dictionary(fields.map { ($0[0].lowercased(), $0[1].trimmingCharacters(in: .whitespaces)) }) {
      first, _ in first
    }
    let body = (0..<(headers["content-length"].flatMap { Int($0) } ?? 0)).map { _ in
      read(socket, &byte, 1) == 1 ? byte : 0
    }
    let words = lines[0].split(separator: " ").map(String.init)
    return Exchange(
      socket: socket, method: words[0], target: words[1], headers: headers, body: Data(body))
  }
}
