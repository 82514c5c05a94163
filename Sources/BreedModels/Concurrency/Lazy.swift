/// A value that is made once, by whichever thread first needs it.
package struct Lazy<Value: Sendable>: Sendable {
  private let stored = Locked<Value?>(nil)

  package init() {}

  package var isMade: Bool { stored.value != nil }

  package func value(orMake make: () -> Value) -> Value {
    stored.withLock { stored in
      let value = stored ?? make()
      stored = value
      return value
    }
  }
}
