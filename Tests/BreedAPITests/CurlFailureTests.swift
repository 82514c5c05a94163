import TestSupport
import Testing

@testable import BreedAPI

#if canImport(FoundationNetworking)
  /// The messages of several versions of libcurl, since the socket tests meet only the one that is installed.
  @Suite struct CurlFailureTests {
    @Test(
      arguments: [
        (7, "Failed to connect to gate port 3128 after 0 ms: Couldn't connect to server", .proxyFailed),
        (7, "Failed to connect to alerts.invalid port 443 via gate after 0 ms: Could not connect", .proxyFailed),
        (7, "Failed to connect to alerts.invalid:443 over proxy gate after 0 ms: Could not connect", .proxyFailed),
        (7, "Failed to connect to alerts.invalid port 443 after 0 ms: Couldn't connect to server", .cannotConnect),
        (7, "Failed to connect to alerts.invalid:443 after 0 ms: Could not connect to server", .cannotConnect),
        (35, "OpenSSL SSL_connect: SSL_ERROR_SYSCALL in connection to alerts.invalid:443", .connectionLost),
        (35, "error:0A000410:SSL routines::sslv3 alert handshake failure", .insecureConnection),
        (56, "chunk hex-length char not a hex digit: 0x7a", .badReply), (56, "Proxy CONNECT aborted", .proxyFailed),
      ] as [(Int, String, BreedError.Reason)])
    func wordsDecideWhereACodeDoesNot(code: Int, text: String, reason: BreedError.Reason) {
      let failure = CurlFailure(code: code, text: text, tunnelStatus: 0, url: url("https://alerts.invalid/"))
      #expect(failure.error.reason == reason)
    }
  }
#endif
