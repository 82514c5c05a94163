extension Stubs {
  /// Holds replies back until a test opens it. See ``Stubs/Reply/held(by:)``.
  public final class Gate: Sendable {
    private let isOpen = Monitor(false)

    /// Creates a closed gate.
    public init() {}

    /// Releases the replies that are held, and lets later ones through.
    public func open() {
      isOpen.update { $0 = true }
    }

    func wait() async throws {
      try await isOpen.wait(until: { $0 })
    }
  }
}
