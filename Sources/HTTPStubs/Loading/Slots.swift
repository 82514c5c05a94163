/// Gives each configuration a `URLProtocol` subclass that leads to its own stub set.
///
/// A configuration passes only a class to Foundation, and no instance. So the slot's number is encoded in binary in a
/// generic class, such as `SlotProtocol<One<Zero<Root>>>`. Numbers are never reused, so a stale class cannot reach a
/// newer set.
enum Slots {
  /// Keeps a slot filled for as long as some configuration holds it.
  final class Lease: Sendable {
    let number: Int = Slots.state.update { state in
      state.count += 1
      return state.count
    }

    deinit {
      // The table is released outside the lock: its closures may own other sets.
      _ = Slots.state.update { $0.owners.removeValue(forKey: number) }
    }
  }

  private static let state = Monitor<(count: Int, owners: [Int: BaseProtocol.Owner])>((0, [:]))

  static func attach(_ table: StubTable, to configuration: URLSessionConfiguration) {
    let lease = Lease()
    let owner = BaseProtocol.Owner(table: table, configuration: Platform.attach(lease, to: configuration))
    state.update { $0.owners[lease.number] = owner }
    configuration.protocolClasses =
      [protocolClass(lease.number, Root.self)] + Scopes.unscopedProtocols(of: configuration)
    configuration.urlCache = Platform.stubbedCache
  }

  fileprivate static func owner(_ number: Int) -> BaseProtocol.Owner? {
    state.read { $0.owners[number] }
  }

  private static func protocolClass<Digits: Numeral>(_ number: Int, _: Digits.Type) -> AnyClass {
    let remaining = number.bitWidth - number.leadingZeroBitCount - Digits.length
    guard remaining > 0 else { return SlotProtocol<Digits>.self }
    return number >> (remaining - 1) & 1 == 1
      ? protocolClass(number, One<Digits>.self) : protocolClass(number, Zero<Digits>.self)
  }
}

private protocol Numeral {
  static var value: Int { get }
  static var length: Int { get }
}

private enum Root: Numeral {
  static var value: Int { 0 }
  static var length: Int { 0 }
}

private enum Zero<High: Numeral>: Numeral {
  static var value: Int { High.value * 2 }
  static var length: Int { High.length + 1 }
}

private enum One<High: Numeral>: Numeral {
  static var value: Int { High.value * 2 + 1 }
  static var length: Int { High.length + 1 }
}

private final class SlotProtocol<Number: Numeral>: StubProtocol {
  override class func findOwner() -> Result<Owner, Stubs.Failure> {
    Slots.owner(Number.value).map { .success($0) }
      ?? .failure(Stubs.Failure(.unmatched, "its stub set is gone. Copy the whole configuration, not its protocols."))
  }
}
