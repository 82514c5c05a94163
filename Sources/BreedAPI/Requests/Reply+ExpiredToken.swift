import WebGroundwork

/// Some servers, such as PocketBase, take a caller with an expired token for a guest. They answer with an empty list, a
/// 400 or a 404, which would pass for the truth about the person's data.
extension Reply {
  /// Returns a 401 in place of this reply, if the request's JWT had expired by the server's own clock.
  /// - Parameter trustsSuccess: Whether a successful reply is kept even if the token had expired. Pass true for a
  ///   write, since the write has had its effect.
  func checkingExpiry(of authorization: String?, trustsSuccess: Bool, now: Date) -> Reply {
    // A time-out, a rate limit, or a failure of a proxy or of the server says nothing about the caller.
    let isRefusal = (400..<500).contains(status) && ![401, 407, 408].contains(status) && !isRateLimit
    guard isRefusal || (!trustsSuccess && status < 400), let expiry = authorization.flatMap(TokenClaims.init)?.expiry,
      let date = date(in: "Date", now: now), expiry <= date,
      let response = url.flatMap({ HTTPURLResponse(url: $0, statusCode: 401, httpVersion: nil, headerFields: nil) })
    else { return self }
    return Reply(body: Data(), response: response, redirects: redirects, isForExpiredToken: true)
  }
}
