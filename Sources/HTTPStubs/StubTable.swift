/// The stubs of one set, and the log of what they were asked.
final class StubTable: Sendable {
  /// A request, the reply chosen for it, and the moment from which that reply's waits count.
  struct Answer: Sendable {
    var request: Stubs.Request
    var reply: Stubs.Reply
    var timeline: Timeline
    /// The request's place in the log.
    var number: Int
  }

  private struct State {
    var matchers: [Stubs.Matcher] = []
    var sequences: [(replies: [Stubs.Reply], uses: Int)] = []
    var requests: [Stubs.Request] = []
    var awaitedCount: Int = 0
    var clock: any Clock<Duration>
    var passesThrough: Bool = false
    var recorder: Stubs.Recorder?
  }

  private let state: Monitor<State>

  init(clock: any Clock<Duration>) {
    state = Monitor(State(clock: clock))
  }

  var clock: any Clock<Duration> {
    get { state.read { $0.clock } }
    set { state.update { $0.clock = newValue } }
  }

  var passesThrough: Bool {
    get { state.read { $0.passesThrough } }
    set { state.update { $0.passesThrough = newValue } }
  }

  var recorder: Stubs.Recorder? {
    get { state.read { $0.recorder } }
    set { state.update { $0.recorder = newValue } }
  }

  var requests: [Stubs.Request] { state.read { $0.requests } }

  var unusedMatchers: [Stubs.Matcher] {
    state.read { zip($0.matchers, $0.sequences).filter { $1.uses == 0 }.map(\.0) }
  }

  func add(_ matcher: Stubs.Matcher, replies: [Stubs.Reply]) {
    state.update {
      $0.matchers.append(matcher)
      $0.sequences.append((replies, 0))
    }
  }

  func nextRequest() async throws -> Stubs.Request {
    try await state.wait { state in
      guard state.awaitedCount < state.requests.count else { return nil }
      state.awaitedCount += 1
      return state.requests[state.awaitedCount - 1]
    }
  }

  /// Logs the request and takes the next reply of the last stub that matches it.
  func answer(_ urlRequest: URLRequest) -> Answer {
    var request = Stubs.Request(urlRequest)
    // Matchers run outside the lock, since a test's closure may read the log.
    let matchers = state.read { $0.matchers }
    let index = matchers.lastIndex { $0.matches(request) }
    var reply = Stubs.Reply.passThrough
    if let index {
      request.isMatched = true
      request.captures = matchers[index].captures(in: request)
    } else if !passesThrough {
      reply = .failure(.unmatched, Stubs.Matcher.explainMiss(of: request, among: matchers))
    }
    return state.update { state in
      if let index {
        let (replies, uses) = state.sequences[index]
        reply = replies[min(uses, replies.count - 1)]
        state.sequences[index].uses += 1
      }
      state.requests.append(request)
      let clock = reply.clock ?? state.clock
      return Answer(request: request, reply: reply, timeline: Timeline(clock), number: state.requests.count)
    }
  }
}
