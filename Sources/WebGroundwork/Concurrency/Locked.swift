import Foundation

/// A value behind a lock. `Mutex` would need iOS 18.
package final class Locked<Value>: @unchecked Sendable {
  private let lock = NSLock()
  private var stored: Value

  package init(_ value: Value) {
    stored = value
  }

  package var value: Value { withLock { $0 } }

  @discardableResult
  package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
    try lock.withLock { try body(&stored) }
  }
}

/// A value that is made once, by whichever thread first needs it.
package struct Lazy<Value: Sendable>: Sendable {
  private let stored = Locked<Value?>(nil)

  package init() {}

  package func value(orMake make: () -> Value) -> Value {
    stored.withLock { stored in
      let value = stored ?? make()
      stored = value
      return value
    }
  }
}
