import HTTPStubsEverywhere
import TestSupport
import Testing

// iOS has no exit tests.
#if os(Linux) || os(macOS)
  /// Each runs in a process of its own, since an open scope also catches the sessions that other tests make.
  @Suite(.timeLimit(.minutes(2))) struct NewSessionTests {
    @Test func aScopeCatchesNewSessionsAndLeavesTheRestAlone() async {
      await #expect(processExitsWith: .success) {
        let server = try LoopbackServer { $0.reply(200, ["Cache-Control: no-store"], text: "real") }
        let earlier = URLSession(configuration: .ephemeral)
        let texts = try await saying("stub").interceptingNewSessions {
          var texts: [String] = []
          for session in [URLSession(configuration: .default), URLSession(configuration: .ephemeral), earlier, .shared]
          {
            texts.append(try await session.text(server.origin))
          }
          return texts + [
            try await Task.detached { try await URLSession(configuration: .default).text(server.origin) }.value
          ]
        }
        #expect(texts == ["stub", "stub", "real", "stub", "stub"])
        #expect(try await URLSession(configuration: .default).text(server.origin) == "real")
      }
    }

    @Test func aSessionThatOutlivesItsScopeFailsUntilAnotherOpens() async {
      await #expect(processExitsWith: .success) {
        let server = try LoopbackServer { $0.reply(text: "real") }
        let global = await saying("first").interceptingNewSessions { URLSession(configuration: .default) }
        let failure = await thrown(Stubs.Failure.self) { try await global.text(server.origin) }
        #expect(failure?.description.contains("scope on new sessions has ended") == true)
        #expect(try await saying("second").interceptingNewSessions { try await global.text(server.origin) } == "second")
        #expect(server.requests.isEmpty)
      }
    }

    @Test func aScopeCanRecordWhatItCatches() async {
      await #expect(processExitsWith: .success) {
        let server = try LoopbackServer { $0.reply(text: "real") }
        let stubs = Stubs()
        let recorder = stubs.record()
        let texts = try await stubs.interceptingNewSessions {
          try await [URLSession(configuration: .default).text(server.origin), stubs.session.text(server.origin)]
        }
        #expect(texts == ["real", "real"])
        #expect(stubs.requests.count == 2)
        #expect(try recorder.data().text.contains(server.origin))
      }
    }

    @Test(.linuxOnly) func overlappingScopesNeverSeeEachOthersStubs() async {
      await #expect(processExitsWith: .success) {
        let entered = Locked(0)
        try await withThrowingTaskGroup(of: Void.self) { group in
          for number in 0..<20 {
            group.addTask {
              let text = try await saying("\(number)").interceptingNewSessions {
                entered.withLock { $0 += 1 }
                try await eventually { entered.value == 20 }
                return try await URLSession(configuration: .default).text()
              }
              #expect(text == "\(number)")
            }
          }
          try await group.waitForAll()
        }
      }
    }

    /// A limit that the manual states: Foundation does not call its own getters through their symbols.
    @Test(.linuxOnly) func dataContentsOfIsNotCaught() async {
      await #expect(processExitsWith: .success) {
        let server = try LoopbackServer { $0.reply(text: "real") }
        let text = try await saying("stub").interceptingNewSessions {
          try await offload { _ in try Data(contentsOf: server.url).text }
        }
        #expect(text == "real")
      }
    }
  }
#endif
