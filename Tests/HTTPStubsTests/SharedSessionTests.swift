import TestSupport
import Testing

/// Serialized, because some of these count the open scopes. No other suite may open one.
@Suite(.serialized, .timeLimit(.minutes(2))) struct SharedSessionTests {
  @Test func theManualsRecipeWorks() async throws {
    let (stubs, url) = (saying("hello"), base)
    let (data, _) = try await stubs.interceptingSharedSession {
      try await URLSession.shared.data(from: url)
    }
    #expect(data.text == "hello")
  }

  @Test func theSessionIsRestoredOnExitAndOnAThrow() async throws {
    let server = try LoopbackServer { $0.reply(200, ["Cache-Control: no-store"], text: "real") }
    let (protocols, cache) = (
      "\(URLSession.shared.configuration.protocolClasses ?? [])", URLSession.shared.configuration.urlCache
    )
    #expect(try await URLSession.shared.text(server.origin) == "real")
    #expect(
      try await saying("stub").interceptingSharedSession { try await URLSession.shared.text(server.origin) } == "stub")
    await #expect(throws: CancellationError.self) {
      try await saying("stub").interceptingSharedSession { throw CancellationError() }
    }
    #expect(try await URLSession.shared.text(server.origin) == "real")
    #expect("\(URLSession.shared.configuration.protocolClasses ?? [])" == protocols)
    #expect(URLSession.shared.configuration.urlCache === cache)
  }

  #if os(Linux)
    @Test func overlappingScopesNeverSeeEachOthersStubs() async throws {
      let entered = Locked(0)
      try await withThrowingTaskGroup(of: Void.self) { group in
        for number in 0..<50 {
          group.addTask {
            let texts = try await saying("\(number)").interceptingSharedSession {
              entered.withLock { $0 += 1 }
              try await eventually { entered.value == 50 }
              async let child = URLSession.shared.textByCallback()
              return try await [URLSession.shared.text(), child]
            }
            #expect(texts == ["\(number)", "\(number)"])
          }
        }
        try await group.waitForAll()
      }
    }

    @Test func aRequestFromOutsideTheTaskGoesToTheOnlyScopeOrFails() async throws {
      let detached: @Sendable () async throws -> String = {
        try await Task.detached { try await URLSession.shared.text() }.value
      }
      try await saying("outer").interceptingSharedSession {
        #expect(try await detached() == "outer")
        try await saying("inner").interceptingSharedSession {
          let text = try await URLSession.shared.text()
          #expect(text == "inner")
          #expect(await thrown(Stubs.Failure.self, by: detached)?.description.contains("2 open scopes") == true)
        }
        #expect(try await URLSession.shared.text() == "outer")
      }
    }
  #endif

  @Test func aScopeCanBeStartedAndStopped() async throws {
    let server = try LoopbackServer { $0.reply(200, ["Cache-Control: no-store"], text: "real") }
    let stubs = saying("stub")
    for _ in 0..<2 { stubs.startInterceptingSharedSession() }
    #expect(try await URLSession.shared.text(server.origin) == "stub")
    stubs.stopInterceptingSharedSession()
    #expect(try await URLSession.shared.text(server.origin) == "real")
  }
}
