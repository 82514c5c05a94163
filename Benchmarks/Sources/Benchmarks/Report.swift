import Foundation

/// Timing, and the rows of the Markdown table.
enum Report {
  typealias Case = () async throws -> Duration

  /// Runs the cases in turn, round after round, and returns each one's median in milliseconds. The first round warms up.
  static func interleave(rounds: Int, _ cases: [Case]) async throws -> [Double] {
    var samples: [[Double]] = cases.map { _ in [] }
    for _ in 0...rounds {
      for index in cases.indices { samples[index].append(try await cases[index]() / .milliseconds(1)) }
    }
    return samples.map { $0.dropFirst().sorted()[rounds / 2] }
  }

  static func time(_ work: () async throws -> Void) async rethrows -> Duration {
    let start = ContinuousClock.now
    try await work()
    return .now - start
  }

  static func printHeader() {
    print("| Case | Breeds | Measured | Baseline | Ratio | Target |\n|---|---|---|---|---|---|")
  }

  static func row(
    _ name: String, _ size: Int?, _ value: Double, _ baseline: Double, unit: String = "ms", target: Double? = nil
  ) {
    let number: (Double) -> String = { String(format: $0 < 100 ? "%.3g" : "%.0f", $0) }
    let ratio = value / baseline
    let verdict = target.map { "≤ \(number($0))×, \(ratio <= $0 ? "met" : "MISSED")" } ?? ""
    let cells = [
      name, size.map(String.init) ?? "", "\(number(value)) \(unit)", "\(number(baseline)) \(unit)", "\(number(ratio))×",
      verdict,
    ]
    print("| " + cells.joined(separator: " | ") + " |")
  }
}
