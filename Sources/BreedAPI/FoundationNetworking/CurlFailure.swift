import WebGroundwork

#if canImport(FoundationNetworking)
  internal import CBreedCurl

  /// A failed libcurl transfer. Its code decides the error's reason, except in three cases where one code covers both a
  /// transient and a permanent fault, or both the proxy and the server. Only those cases read libcurl's message.
  struct CurlFailure {
    let code: Int
    let text: String
    /// The proxy's answer to CONNECT, or zero.
    let tunnelStatus: Int
    let url: URL

    var error: BreedError {
      if let proxyError { return proxyError }
      switch code {
      case CURLE_COULDNT_RESOLVE_HOST: return error(.cannotFindHost)
      case CURLE_COULDNT_CONNECT: return error(.cannotConnectToHost)
      case CURLE_OPERATION_TIMEDOUT: return error(.timedOut)
      case CURLE_UNSUPPORTED_PROTOCOL: return error(.cannotParseResponse)
      case CURLE_BAD_CONTENT_ENCODING, CURLE_WRITE_ERROR: return error(.cannotDecodeContentData)
      case CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE, CURLE_SSL_CERTPROBLEM, CURLE_SSL_CIPHER,
        CURLE_SSL_CLIENTCERT:
        return error(.serverCertificateUntrusted)
      case CURLE_URL_MALFORMAT, CURLE_FAILED_INIT:
        return BreedError(.invalidRequest, "The request to \(server) cannot be sent.")
      case CURLE_WEIRD_SERVER_REPLY, CURLE_OUT_OF_MEMORY, CURLE_TOO_LARGE:
        return unreadableReply
      default:
        // A rejected handshake and a server without TLS give the same code as a connection that closes during the
        // handshake.
        // An alert after the handshake counts as a lost connection, since the request may have arrived.
        let isRejected = mentions("alert", "wrong version", "packet length", "unsupported protocol", "cipher")
        if mentions("certificate", "unknown ca") || (isRejected && code != CURLE_RECV_ERROR) {
          return error(.serverCertificateUntrusted)
        }
        // A bad chunk size gives the same code as a connection that is reset.
        let isBadChunk = code == CURLE_RECV_ERROR && mentions("chunk", "encoding")
        return isBadChunk ? unreadableReply : .connectionLost(to: server)
      }
    }

    private var server: String { url.serverName ?? "the server" }

    private var unreadableReply: BreedError {
      BreedError(.badReply, "The reply from \(server) cannot be read: \(text)")
    }

    private func error(_ code: URLError.Code) -> BreedError {
      BreedError(transport: URLError(code, userInfo: [NSLocalizedDescriptionKey: text]), url: url)
    }

    /// Searches the message without the host, whose name may contain "alert" or "certificate".
    private func mentions(_ phrases: String...) -> Bool {
      phrases.contains(
        where: text.lowercased().replacingOccurrences(of: url.host?.lowercased() ?? "", with: "").contains)
    }

    /// The error never quotes libcurl's message, which repeats a proxy's URL with its password.
    private var proxyError: BreedError? {
      func failure(_ message: String, isRetryable: Bool) -> BreedError {
        let advice = "Check the variables http_proxy, https_proxy and all_proxy, or the session's own proxy."
        return BreedError(.proxyFailed, "\(message) \(advice)", isRetryable: isRetryable)
      }
      if mentions("unsupported proxy") { return failure("The proxy's URL is unusable.", isRetryable: false) }
      if code == CURLE_COULDNT_RESOLVE_PROXY { return failure("Could not find the proxy.", isRetryable: true) }
      if code == CURLE_COULDNT_CONNECT, let proxy = unreachableProxy {
        return failure("Could not connect to the proxy \(proxy).", isRetryable: true)
      }
      if tunnelStatus >= 300 {
        return failure(
          "The proxy did not connect to \(server) (HTTP \(tunnelStatus)).", isRetryable: tunnelStatus >= 500)
      }
      guard code == CURLE_PROXY || mentions("proxy connect") else { return nil }
      return failure("The proxy did not connect to \(server).", isRetryable: true)
    }

    /// Older versions of libcurl say "connect to PROXY port N". Newer ones add "via PROXY" or "over proxy PROXY".
    private var unreachableProxy: String? {
      let words = text.lowercased().split(separator: " ").map(String.init)
      for lead in [["via"], ["over", "proxy"]] {
        if let end = words.firstRange(of: lead)?.upperBound, end < words.count { return words[end] }
      }
      guard let port = words.firstIndex(of: "port"), port > 0, port + 1 < words.count else { return nil }
      let place = "\(words[port - 1]):\(words[port + 1].prefix(while: \.isNumber))"
      return url.origin.hasSuffix("://" + place.filter { $0 != "[" && $0 != "]" }) ? nil : place
    }
  }
#endif
