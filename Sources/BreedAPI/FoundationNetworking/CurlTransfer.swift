import WebGroundwork

#if canImport(FoundationNetworking)
  internal import CBreedCurl

  /// One request on one libcurl easy handle. After `init`, only the pool's queue accesses it, except for `isCancelled`.
  final class CurlTransfer: @unchecked Sendable {
    private typealias Bytes = UnsafeRawBufferPointer

    private static let headerLimit: Int = 300 << 10

    let easy: OpaquePointer? = curl_easy_init()
    let isCancelled = Locked(false)
    private let request: CurlRequest
    private let limit: SizeLimit
    private let cookies: HTTPCookieStorage?
    private let completion: (Result<Reply, BreedError>) -> Void
    private let errorText = UnsafeMutablePointer<CChar>.allocate(capacity: CURL_ERROR_SIZE)
    private var headerList: OpaquePointer?
    private var lastActivity: ContinuousClock.Instant = .now
    private var uploadedCount: Int64 = 0
    private var isDecoding: Bool = true

    private var fields: [(name: String, value: String)] = []
    private var headerByteCount: Int = 0
    private var response: HTTPURLResponse?
    private var body: Data = Data()
    /// Why we stopped the transfer, if we did.
    private var refusal: BreedError?

    init(
      _ urlRequest: URLRequest, configuration: URLSessionConfiguration, limit: SizeLimit,
      _ completion: @escaping (Result<Reply, BreedError>) -> Void
    ) throws(BreedError) {
      request = try CurlRequest(urlRequest, configuration: configuration)
      self.limit = limit
      self.completion = completion
      let acceptsCookies = urlRequest.httpShouldHandleCookies && configuration.httpCookieAcceptPolicy != .never
      cookies = acceptsCookies ? configuration.httpCookieStorage : nil
      errorText.initialize(to: 0)
      setOptions()
    }

    deinit {
      curl_easy_cleanup(easy)
      curl_slist_free_all(headerList)
      errorText.deallocate()
    }

    /// Whether the transfer has been idle for longer than the request allows.
    func hasTimedOut() -> Bool {
      let count = curl_get_size(easy, Int32(CURLINFO_SIZE_UPLOAD_T))
      if exchange(&uploadedCount, with: count) != count { lastActivity = .now }
      return .now - lastActivity > request.idleTimeout
    }

    /// Prepares to send a GET again without decoding, and returns true, if its reply named no real compression.
    ///
    /// A misconfigured server may send `Content-Encoding: UTF-8` or `aws-chunked`. Browsers ignore such a value, but
    /// libcurl fails the transfer.
    func restartsWithoutDecoding(after code: Int) -> Bool {
      let named = (response?.value(forHTTPHeaderField: "Content-Encoding") ?? "").lowercased().items
      let isCompressed = named.contains(where: ["gzip", "x-gzip", "deflate", "br", "zstd", "compress"].contains)
      guard code == CURLE_BAD_CONTENT_ENCODING, request.method == "GET", isDecoding, !isCompressed else { return false }
      isDecoding = false
      set(CURLOPT_ACCEPT_ENCODING, to: nil)
      response = nil
      fields = []
      body = Data()
      return true
    }

    func finish(code: Int) {
      if let refusal { return completion(.failure(refusal)) }
      guard code == CURLE_OK else {
        let failure = CurlFailure(
          code: code, text: String(cString: errorText), tunnelStatus: number(CURLINFO_HTTP_CONNECTCODE),
          url: request.url)
        return completion(.failure(failure.error))
      }
      // libcurl reports success if the server closes the connection cleanly in the middle of the headers.
      guard let response else { return completion(.failure(.connectionLost(to: server))) }
      completion(.success(Reply(body: body, response: response)))
    }

    // MARK: Sending

    private func setOptions() {
      set(CURLOPT_URL, to: request.url.absoluteString)
      set(CURLOPT_PROTOCOLS, toNumber: CURLPROTO_HTTP | CURLPROTO_HTTPS)
      set(CURLOPT_CUSTOMREQUEST, to: request.method)
      set(CURLOPT_NOBODY, toNumber: request.method == "HEAD" ? 1 : 0)
      for line in request.headerLines { headerList = curl_slist_append(headerList, line) }
      set(CURLOPT_HTTPHEADER, to: UnsafeRawPointer(headerList))
      if let body = request.body {
        // If a reused connection closes before any reply, libcurl sends the request again, whatever its method. It
        // never does that on a new connection.
        set(CURLOPT_FRESH_CONNECT, toNumber: 1)
        set(CURLOPT_POSTFIELDSIZE, toNumber: body.count)
        // The pointer to an empty body must not be null.
        (body.isEmpty ? Data([0]) : body).withUnsafeBytes { set(CURLOPT_COPYPOSTFIELDS, to: $0.baseAddress) }
      }
      if let proxy = request.proxy {
        set(CURLOPT_PROXY, to: proxy.address)
        // Even an empty list replaces the environment's `no_proxy`.
        set(CURLOPT_NOPROXY, to: proxy.exceptions)
        if let user = proxy.user { set(CURLOPT_PROXYUSERNAME, to: user) }
        if let password = proxy.password { set(CURLOPT_PROXYPASSWORD, to: password) }
      }
      // An empty string means every encoding that libcurl can decode.
      set(CURLOPT_ACCEPT_ENCODING, to: "")
      for (variable, option) in [("SSL_CERT_FILE", CURLOPT_CAINFO), ("SSL_CERT_DIR", CURLOPT_CAPATH)] {
        if let path = getenv(variable), path.pointee != 0 { set(option, to: path) }
      }
      for option in [CURLOPT_NOSIGNAL, CURLOPT_SUPPRESS_CONNECT_HEADERS] { set(option, toNumber: 1) }
      // Without this, removing a transfer whose DNS lookup is stalled blocks the pool's thread until the lookup ends.
      // libcurl before 7.87 ignores it.
      set(CURLOPT_QUICK_EXIT, toNumber: 1)
      // Only HTTP/2 can share a connection, and it is offered only over TLS.
      set(CURLOPT_PIPEWAIT, toNumber: request.url.isSecure ? 1 : 0)
      // With the default of 16 KiB, a photo takes a dozen rounds of polling and reading.
      set(CURLOPT_BUFFERSIZE, toNumber: 100 << 10)
      set(CURLOPT_ERRORBUFFER, to: errorText)
      for option in [CURLOPT_HEADERDATA, CURLOPT_WRITEDATA] {
        set(option, to: Unmanaged.passUnretained(self).toOpaque())
      }
      curl_set_callback(easy, Int32(CURLOPT_HEADERFUNCTION)) { bytes, _, count, transfer in
        CurlTransfer.receive(Bytes(start: bytes, count: count), for: transfer, with: CurlTransfer.takeHeaderLine)
      }
      curl_set_callback(easy, Int32(CURLOPT_WRITEFUNCTION)) { bytes, _, count, transfer in
        CurlTransfer.receive(Bytes(start: bytes, count: count), for: transfer, with: CurlTransfer.takeBody)
      }
    }

    private func set(_ option: Int, to pointer: UnsafeRawPointer?) { curl_set_pointer(easy, Int32(option), pointer) }

    private func set(_ option: Int, toNumber number: Int) { curl_set_number(easy, Int32(option), number) }

    private func number(_ info: Int) -> Int { curl_get_number(easy, Int32(info)) }

    private var server: String { request.url.serverName ?? "the server" }

    // MARK: Receiving

    /// Returns the number of bytes consumed. libcurl aborts the transfer if that is not all of them.
    private static func receive(
      _ bytes: Bytes, for pointer: UnsafeMutableRawPointer?, with take: (CurlTransfer) -> (Bytes) -> Void
    ) -> Int {
      guard let pointer else { return 0 }
      let transfer = Unmanaged<CurlTransfer>.fromOpaque(pointer).takeUnretainedValue()
      transfer.lastActivity = .now
      take(transfer)(bytes)
      return transfer.refusal == nil && !transfer.isCancelled.value ? bytes.count : 0
    }

    private func takeHeaderLine(_ line: Bytes) {
      headerByteCount += line.count
      if headerByteCount > Self.headerLimit { refusal = BreedError(.badReply, "\(server) sent too many headers.") }
      // Headers after the body are trailers, and are ignored. libcurl 8 may also pass a truncated line.
      guard response == nil, let first = line.first, line.last == UInt8(ascii: "\n") else { return }
      func text(_ bytes: Bytes.SubSequence) -> String { String(decoding: bytes, as: UTF8.self).trimmed }
      if "\r\n".utf8.contains(first) {
        // A 1xx response is followed by the final one.
        if case let status = number(CURLINFO_RESPONSE_CODE), status >= 200 { takeResponse(status: status) }
        fields = []
      } else if " \t".utf8.contains(first), !fields.isEmpty {
        fields[fields.count - 1].value += " " + text(line[...])
      } else if let colon = line.firstIndex(of: UInt8(ascii: ":")), !line.starts(with: "HTTP/".utf8) {
        fields.append((text(line[..<colon]), text(line[(colon + 1)...])))
      }
    }

    private func takeResponse(status: Int) {
      let url = request.url
      let groups = Dictionary(grouping: fields) { $0.name.lowercased() }
      for field in groups["set-cookie"] ?? [] {
        cookies?.setCookies(HTTPCookie.cookies(inHeader: field.value, from: url), for: url, mainDocumentURL: nil)
      }
      let headers = groups.values.map { ($0[0].name, $0.map(\.value).joined(separator: ", ")) }
      response = HTTPURLResponse(
        url: url, statusCode: status, httpVersion: nil, headerFields: Dictionary(headers) { first, _ in first })
      guard let length = response?.expectedContentLength, request.method != "HEAD", status != 304 else { return }
      if length > limit.remaining { refusal = limit.error } else { body.reserveCapacity(max(Int(length), 0)) }
    }

    private func takeBody(_ chunk: Bytes) {
      if body.count + chunk.count > limit.remaining { refusal = limit.error } else { body.append(contentsOf: chunk) }
    }
  }
#endif
