import TestSupport
import Testing

/// TLS and proxies, whose settings libcurl takes from the process.
@Suite(.linuxOnly, .timeLimit(.minutes(5))) struct NetworkTests {
  /// FoundationNetworking trusts only the system's list, so a private mount namespace puts the test's own in its place.
  private static let trusting =
    #"unshare -rm sh -c 'mount --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@"' "#

  private static func canTrustACertificate() async throws -> Bool {
    try await Subprocess(trusting + "/dev/null true").result().status == 0
  }

  private func syncOverTLS(fault: String, isTrusted: Bool) async throws -> Subprocess.Result {
    let server = packageRoot.appendingPathComponent("Tests/BreedCLITests/tls_server.py").path
    let script = """
      cd; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 1 \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null; cat key.pem cert.pem >both.pem
      python3 "$1" \(fault) both.pem \(isTrusted ? Self.trusting + "cert.pem" : "") "$2" sync --verbose --url
      """
    return try await Subprocess(script, [server, Subprocess.breeds]).result()
  }

  @Test(
    .enabled("This needs user namespaces.") { try await canTrustACertificate() },
    arguments: [("none", 1), ("handshake", 2), ("body", 2), ("http2-cut", 2), ("http2-reset", 2), ("http2-refused", 2)])
  func aConnectionLostOverTLSIsTriedAgain(fault: String, connections: Int) async throws {
    let result = try await syncOverTLS(fault: fault, isTrusted: true)
    #expect(result.output.text.hasSuffix("1 breed (1 added).\n\(connections) connections\n"), "\(result.errors)")
    #expect(result.errors.contains("was lost") == (connections == 2))
  }

  @Test(arguments: [("none", 1), ("handshake", 2)])
  func anUntrustedCertificateIsFinal(fault: String, connections: Int) async throws {
    let result = try await syncOverTLS(fault: fault, isTrusted: false)
    #expect(result.output.text == "\(connections) connections\n")
    #expect(result.errors.contains("No secure connection"), "\(result.errors)")
  }

  @Test(arguments: [
    ("http://me:hunter2@127.0.0.1:1", "Could not connect to the proxy 127.0.0.1"),
    ("odd://me:hunter2@127.0.0.1:1", "proxy's URL is unusable"), ("me:hunter2@127.0.0.1:x", "proxy's URL is unusable"),
    ("http://me:hunter2@SERVER", "did not connect to 127.0.0.1:2 (HTTP 407)"),
  ])
  func aProxyIsBlamedForItsOwnFaultsAndKeepsItsPassword(proxy: String, cause: String) async throws {
    let server = try LoopbackServer { $0.reply(407) }
    let proxy = proxy.replacingOccurrences(of: "SERVER", with: server.origin.dropFirst("http://".count))
    let result = try await Subprocess(
      #"https_proxy="$1" "$2" sync --verbose --url https://127.0.0.1:2/"#, [proxy, Subprocess.breeds]
    ).result()
    #expect(result.errors.contains(cause), "\(result.errors)")
    #expect(!result.errors.contains("hunter2"))
    withExtendedLifetime(server) {}
  }
}
