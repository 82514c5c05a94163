import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5))) struct StressTests {
  @Test func aThousandSetsOnOneURLStayIsolatedAndNeverCrashOrHang() async throws {
    let (arrivals, start) = (Locked(0), Promise<Void>())
    let answered = try await withThrowingTaskGroup(of: Int?.self) { group in
      for number in 0..<1000 {
        group.addTask {
          let clock = ManualClock()
          let (stubs, body) = (Stubs(clock: clock), "set number \(number)")
          let reply = Stubs.Reply.text(body).delayed(by: .seconds(1))
          stubs.on(.url(base)).reply(number % 5 == 0 ? reply.throttled(bytesPerSecond: 50) : reply)
          let (call, cancel) = Self.start(kind: number % 3, on: stubs)
          try await stubs.nextRequest()
          // All thousand are in flight before any is answered.
          if arrivals.withLock({ exchange(&$0, with: $0 + 1) }) == 999 { start.resolve(.success(())) }
          try await start.value
          // A quarter are never cancelled, a quarter are cancelled before their reply is due, and the rest race it.
          if number % 4 != 1 { clock.advance(by: .seconds(2)) }
          for _ in 0..<number % 7 { await Task.yield() }
          if number % 4 != 0 { cancel() }
          defer { #expect(stubs.requests.count == 1) }
          do {
            let text = try await call.value
            #expect(text == body)
            return number
          } catch let error as URLError where error.code == .cancelled {
            return nil
          }
        }
      }
      return try await group.reduce(into: Set<Int>()) { if let number = $1 { $0.insert(number) } }
    }
    #expect(answered.count { $0 % 4 == 0 } == 250)
    #expect(answered.count { $0 % 4 == 1 } == 0)
  }

  @Test func cancellationRacingManyRequestsOnOneSessionNeverHangs() async throws {
    let stubs = Stubs()
    stubs.on(.path("/{n}")).reply { .text($0.url.path) }
    stubs.on(.path("/now")).reply(.text("/now"))
    for round in 0..<20 {
      let paths = (0..<50).map { $0 % 5 == 0 ? "/now" : "/\($0)" }
      let tasks = paths.map { path in Task { try await stubs.session.text(path) } }
      for _ in 0..<round { try await stubs.nextRequest() }
      for task in tasks { task.cancel() }
      for (path, task) in zip(paths, tasks) {
        do { #expect(try await task.value == path) } catch { #expect((error as? URLError)?.code == .cancelled) }
      }
    }
  }

  /// Starts a request through `data(for:)`, a completion handler or a delegate.
  private static func start(kind: Int, on stubs: Stubs) -> (Task<String, any Error>, cancel: @Sendable () -> Void) {
    if kind == 0 {
      let call = Task { try await stubs.session.text() }
      return (call, { call.cancel() })
    }
    let listener = Listener()
    let task =
      kind == 1
      ? listener.session(on: stubs).dataTask(with: base)
      : stubs.session.dataTask(with: base) { data, _, error in
        listener.pieces.withLock { $0.append(data?.text ?? "") }
        listener.end.resolve(error.map { .failure($0) } ?? .success(()))
      }
    task.resume()
    let call = Task {
      try await listener.end.value
      return listener.pieces.value.joined()
    }
    return (call, { task.cancel() })
  }
}
