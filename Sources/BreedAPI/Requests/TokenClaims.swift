import WebGroundwork

/// What the JWT in an `Authorization` header says of itself. Its signature is not checked, since that is the server's
/// job.
package struct TokenClaims {
  /// Django's Simple JWT has `user_id`, and PocketBase and Strapi have `id`. The last two are ASP.NET's. A claim that can
  /// only name a user comes before `sub`, in which some servers put the kind of the token. Any spelling counts.
  private static let subjectKeys: [String] = [
    "user_id", "uid", "sub", "id", "nameid", "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/nameidentifier",
  ]

  private let claims: [String: JSON]

  /// Returns nil if the header has no JWT. The JWT may follow any scheme, such as `Bearer`, or stand alone.
  package init?(in header: String) {
    let parts = header.split(separator: " ").last?.split(separator: ".", omittingEmptySubsequences: false) ?? []
    guard parts.count == 3 else { return nil }
    let base64 = parts[1].replacingOccurrences(of: "-", with: "+").replacingOccurrences(of: "_", with: "/")
    guard let json = Data(base64Encoded: base64 + String(repeating: "=", count: (4 - base64.utf8.count % 4) % 4)),
      let claims = try? JSON(parsing: json).object
    else { return nil }
    self.claims = claims
  }

  /// Whether a server takes a request with this header for a guest's: it is empty, or has Supabase's public key.
  package static func isOfGuest(_ header: String) -> Bool {
    header.isEmpty || header.contains("sb_publishable_") || TokenClaims(in: header)?.claims["role"] == .text("anon")
  }

  var expiry: Date? {
    guard case .number(let text) = claims["exp"], let seconds = TimeInterval(text), seconds > 0 else { return nil }
    return Date(timeIntervalSince1970: seconds)
  }

  /// The id of the token's user. The issuer is ignored, because some servers use the request's URL as the issuer, and
  /// that URL differs between a sign-in and a renewal.
  package var subject: String? {
    let data = claims["data"]?.object
    return [claims, claims["user"]?.object, data, data?["user"]?.object].lazy.compactMap { $0 }
      .flatMap { object in Self.subjectKeys.compactMap { object[anySpellingOf: $0]?.scalarText } }
      .first { !["", "access"].contains($0) && !$0.lowercased().hasSuffix("token") }
  }
}
