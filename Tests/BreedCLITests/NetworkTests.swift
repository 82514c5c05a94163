import TestSupport
import Testing

/// TLS and proxies, whose settings libcurl takes from the process.
@Suite(.linuxOnly, .timeLimit(.minutes(5))) struct NetworkTests {
  /// Makes a certificate, serves with it, and syncs. The server prints the number of connections last.
  private func syncOverTLS(fault: String, name: String = "IP:127.0.0.1", days: Int = 1, isTrusted: Bool = true)
    async throws -> Subprocess.Result
  {
    let server = packageRoot.appendingPathComponent("Tests/BreedCLITests/tls_server.py").path
    let script = """
      cd; openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem >csr 2>/dev/null
      openssl x509 -req -in csr -key key.pem -days \(days) -extfile "$3" -out cert.pem 2>/dev/null
      cat key.pem cert.pem >both.pem
      SSL_CERT_FILE=\(isTrusted ? "cert.pem" : "") python3 "$1" \(fault) both.pem "$2" sync --verbose --url
      """
    let folder = try Folder()
    defer { withExtendedLifetime(folder) {} }
    let names = try folder.write("names.cnf", "subjectAltName=\(name)")
    return try await Subprocess(script, [server, Subprocess.breeds, names.path]).result()
  }

  @Test(arguments: [
    ("none", 1), ("handshake", 2), ("body", 2), ("http2-cut", 2), ("http2-reset", 2), ("http2-refused", 2),
  ])
  func aConnectionLostOverTLSIsTriedAgain(fault: String, connections: Int) async throws {
    let result = try await syncOverTLS(fault: fault)
    #expect(result.output.text.hasSuffix("1 breed (1 added).\n\(connections) connections\n"), "\(result.errors)")
    #expect(result.errors.contains("was lost") == (connections == 2))
  }

  @Test(arguments: [
    ("IP:127.0.0.1", 1, false, "self-signed"), ("DNS:other.invalid", 1, true, "subject name"),
    ("IP:127.0.0.1", -1, true, "expired"),
  ])
  func aCertificateThatDoesNotHoldIsFinal(name: String, days: Int, isTrusted: Bool, cause: String) async throws {
    let result = try await syncOverTLS(fault: "none", name: name, days: days, isTrusted: isTrusted)
    #expect(result.output.text == "1 connections\n")
    #expect(result.errors.contains("No secure connection") && result.errors.contains(cause), "\(result.errors)")
  }

  @Test func aPortWithoutTLSIsNotRetried() async throws {
    let result = try await syncOverTLS(fault: "plain")
    #expect(result.output.text == "1 connections\n")
    #expect(result.errors.contains("No secure connection"), "\(result.errors)")
  }

  /// The probe is a process of its own, so that it can be given a certificate and can count its descriptors.
  private func probe(_ task: String, scheme: String, launcher: String = "") async throws -> Subprocess.Result {
    let server = packageRoot.appendingPathComponent("Tests/BreedCLITests/cut_server.py").path
    let script = """
      cd; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 1 \
        -addext subjectAltName=IP:127.0.0.1 -keyout both.pem -out both.pem 2>/dev/null
      SSL_CERT_FILE=both.pem python3 "$1" \(scheme) both.pem \(launcher) "$2" \(task)
      """
    return try await Subprocess(script, [server, Subprocess.product("NetworkProbe")]).result()
  }

  @Test(arguments: ["http", "https"])
  func aReplyCutAtAnyOffsetGivesTheWholeResultOrARetryableError(scheme: String) async throws {
    let result = try await probe("cuts", scheme: scheme)
    #expect(result.output.text == "plain: no fault\nchunked: no fault\nredirect: no fault\n", "\(result.errors)")
  }

  @Test(arguments: ["http", "https"])
  func requestsThatRaceCancellationLeaveNothingBehind(scheme: String) async throws {
    let result = try await probe("race", scheme: scheme)
    #expect(result.output.text == "0 wrong, 0 descriptors and 0 threads left\n", "\(result.errors)")
  }

  @Test func cancellingAStalledDNSLookupDoesNotBlockOtherRequests() async throws {
    let folder = try Folder()
    defer { withExtendedLifetime(folder) {} }
    let source = try folder.write(
      "stall.c", "int creat(), pause(); int getaddrinfo() { creat(\"stalled\", 0600); for (;;) pause(); }")
    let library = folder["stall.so"].path
    _ = try await Subprocess(#"gcc -w -shared -fPIC -o "$1" "$2""#, [library, source.path]).result()
    let result = try await probe("lookup", scheme: "http", launcher: "timeout 100 env LD_PRELOAD=\(library)")
    #expect(result.output.text == String(repeating: "[{\"name\": \"Manx\"}]\n", count: 3), "\(result.errors)")
  }

  @Test func aProtocolThatWasRegisteredComesFirstAndLibcurlNext() async throws {
    let result = try await probe("registered", scheme: "http")
    #expect(result.output.text == String(repeating: "offline\nconnection_lost\n", count: 2), "\(result.errors)")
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
