extension Stubs {
  /// A stub that knows what to match and still needs its reply.
  public struct Route: Sendable {
    let table: StubTable
    let matcher: Matcher
    var isOptional: Bool = false

    /// Lets the stub go unused without failing ``Stubs/verify()``, as for a default that many tests share.
    public func optional() -> Route {
      Route(table: table, matcher: matcher, isOptional: true)
    }

    /// Answers successive requests with successive replies. The last one repeats.
    public func reply(_ first: Reply, _ rest: Reply...) {
      reply([first] + rest)
    }

    /// Answers successive requests with successive replies. The last one repeats; an empty list adds no stub.
    public func reply(_ sequence: [Reply]) {
      guard !sequence.isEmpty else { return }
      let context = sequence.contains(where: \.isComputed) ? TaskContext() : nil
      table.add(StubTable.Stub(matcher: matcher, replies: sequence, isOptional: isOptional, context: context))
    }

    /// Answers each request with what `make` returns, or fails it with what `make` throws.
    ///
    /// `make` has the task-local values of this call, so an `#expect` in it counts for the test that added it.
    public func reply(_ make: @escaping @Sendable (Request) async throws -> Reply) {
      reply(.computed(make))
    }
  }
}
