import Foundation

extension Duration {
  /// The duration clamped to between zero and about thirty years, so that no clock's arithmetic overflows.
  package var bounded: Duration { min(max(self, .zero), .seconds(1_000_000_000)) }

  package var timeInterval: TimeInterval { self / .seconds(1) }

  /// Roughly, such as "3 minutes". A formatter would cost more than a whole run of `breeds show`.
  package var inWords: String {
    let seconds = bounded.timeInterval
    let units: [(name: String, seconds: Double)] = [("day", 86_400), ("hour", 3600), ("minute", 60)]
    let unit = units.first { seconds >= $0.seconds * 2 || seconds == $0.seconds } ?? ("second", 1)
    let amount = seconds < 10 ? (seconds * 100).rounded() / 100 : (seconds / unit.seconds).rounded()
    return "\(amount == amount.rounded() ? String(Int(amount)) : String(amount)) \(unit.name)\(amount == 1 ? "" : "s")"
  }
}
