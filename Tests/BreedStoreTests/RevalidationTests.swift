import TestSupport
import Testing

/// The rules that feeds and photos share. Each reply is a feed or a photo, whichever was asked for.
@Suite(.timeLimit(.minutes(2))) struct RevalidationTests {
  private static func content(_ mark: UInt8, for seen: Wire.Seen, _ headers: [String: String]) -> Answer {
    let body = seen.headers["accept"] == "image/*" ? png(mark) : Data(feed("Cat \(mark)").utf8)
    return Answer(headers: headers.merging(["Cache-Control": "no-cache"]) { own, _ in own }, body: body)
  }

  private func expect(_ mark: UInt8, from repository: BreedRepository, on wire: Wire) async throws {
    #expect(try await repository.sync().names == ["Cat \(mark)"])
    #expect(try await repository.photo(at: wire["/photo"]) == png(mark))
  }

  @Test(arguments: Wire.kinds, [false, true])
  func aRollBackBehindARedirectIsSeen(kind: String, isWrapped: Bool) async throws {
    // Zero is served in place, and the others behind a redirect.
    let current = Locked<UInt8>(0)
    let wire = try Wire(kind) { seen in
      guard current.value == 0 || seen.target.hasPrefix("/v") else { return .redirect("/v\(current.value)") }
      guard seen.headers["if-modified-since"] == nil else { return Answer(status: 304) }
      return Self.content(current.value, for: seen, ["Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"])
    }
    let client = isWrapped ? Wrapper(base: URLSessionAPIClient(session: wire.world.session)) : nil
    for mark: UInt8 in [0, 2, 2, 1] {
      current.withLock { $0 = mark }
      try await expect(mark, from: wire.repository(client: client), on: wire)
    }
    let revalidated = wire.requests.filter { $0.headers["if-modified-since"] != nil }.map(\.target)
    #expect(revalidated.suffix(2) == (isWrapped ? ["/photo", "/v2"] : ["/v2", "/v2"]))
  }

  @Test(arguments: Wire.kinds, [("Accept-Language", 2), ("*", 2), ("accept-encoding, Origin", 1)] as [(String, UInt8)])
  func aDateIsNotUsedWhereItCannotTellVariantsApart(kind: String, vary: (header: String, mark: UInt8)) async throws {
    let language = Locked<UInt8>(1)
    let headers = ["Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT", "Vary": vary.header]
    let wire = try Wire(kind) {
      $0.headers["if-modified-since"] == nil ? Self.content(language.value, for: $0, headers) : Answer(status: 304)
    }
    try await expect(1, from: wire.repository(), on: wire)
    language.withLock { $0 = 2 }
    try await expect(vary.mark, from: wire.repository(), on: wire)
  }

  @Test(arguments: Wire.kinds)
  func aKeyThatARedirectDroppedIsNotReportedAsRejected(kind: String) async throws {
    let elsewhere = try LoopbackServer { $0.reply(401) }
    let wire = try Wire(kind) { seen in
      if seen.target == "/away" { return .redirect(elsewhere.url.absoluteString) }
      return seen.target.hasPrefix("/near") ? .redirect("/end") : Answer(status: 401)
    }
    func message(_ target: String, key: String?) async throws -> String {
      try await wire.repository(.url(wire[target]).withAPIKey(key)).sync().error?.message ?? ""
    }
    #expect(try await message("/away", key: "sesame").contains("left behind by a redirect to \(elsewhere.url)"))
    #expect(
      try await message("/near?api_key=sesame", key: nil).contains("left behind by a redirect to \(wire["/end"])"))
    #expect(try await message("/near", key: "sesame").hasSuffix("The API key was refused."))
  }

  @Test(
    arguments: Wire.kinds,
    [(302, "", 0), (307, "", 0), (302, "max-age=60", 60), (301, "", 3600), (308, "max-age=9", 9), (301, "no-store", 0)])
  func aPhotoIsFreshNoLongerThanTheRedirectToIt(kind: String, hop: (status: Int, rule: String, seconds: Int))
    async throws
  {
    let current = Locked<UInt8>(1)
    let wire = try Wire(kind) { seen in
      guard seen.target == "/photo" else {
        return Answer(headers: ["Cache-Control": "max-age=3600, immutable"], body: png(current.value))
      }
      let headers = ["Location": "/v\(current.value)", "Cache-Control": hop.rule].filter { !$1.isEmpty }
      return Answer(status: hop.status, headers: headers)
    }
    _ = try await wire.repository().photo(at: wire["/photo"])
    current.withLock { $0 = 2 }
    if hop.seconds > 0 {
      wire.clock.advance(by: .seconds(hop.seconds - 1))
      #expect(try await wire.repository().photo(at: wire["/photo"]) == png(1))
      wire.clock.advance(by: .seconds(1))
    }
    #expect(try await wire.repository().photo(at: wire["/photo"]) == png(2))
  }

  @Test(arguments: Wire.kinds, [("Expires", "Mon, 01 Jan 2001 00:00:30 GMT", 3), ("Cache-Control", "max-age=30", 2)])
  func aBare304RenewsAMaxAgeButNotAPastExpires(kind: String, rule: (name: String, value: String, requests: Int))
    async throws
  {
    let wire = try Wire(kind) { seen in
      guard seen.headers["if-none-match"] == nil else { return Answer(status: 304) }
      return Answer(
        headers: ["ETag": "1", "Date": "Mon, 01 Jan 2001 00:00:00 GMT", rule.name: rule.value], body: png())
    }
    for seconds in [0, 29, 1, 1] {
      wire.clock.advance(by: .seconds(seconds))
      #expect(try await wire.repository().prefetchPhotos(for: [Breed(name: "A", photoURL: wire["/a"])]).failures == [:])
    }
    #expect(wire.requests.count == rule.requests)
  }

  @Test(arguments: [304, 200]) func aLateReplyDoesNotChangeANewerOne(status: Int) async throws {
    let (count, mayReply) = (Locked(0), DispatchSemaphore(value: 0))
    let wire = try Wire("socket") { seen in
      let number = count.withLock { count in
        count += 1
        return count
      }
      switch number {
      case 1: return Answer(headers: ["ETag": "1"], body: Data("1".utf8))
      case 2:
        mayReply.wait()
        return Answer(status: status, headers: ["ETag": "1"], body: status == 304 ? Data() : Data("1".utf8))
      case 3: return Answer(headers: ["ETag": "2"], body: Data("2".utf8))
      default: return Answer(status: 304)
      }
    }
    let repository = wire.repository()
    _ = try await repository.value(Int.self, at: "n")
    async let late = repository.value(Int.self, at: "n")
    try await eventually { count.value == 2 }
    #expect(try await wire.repository().value(Int.self, at: "n") == 2)
    mayReply.signal()
    #expect(try await late == 1)
    #expect(try await repository.value(Int.self, at: "n") == 2)
    #expect(wire.requests.last?.headers["if-none-match"] == "2")
  }
}
