import Foundation

/// What some work cost, in milliseconds.
struct Cost {
  var wall: Double
  /// Of all the process's threads together.
  var cpu: Double

  private static let launch: ContinuousClock.Instant = .now

  /// What the process has cost so far.
  static var now: Cost {
    Cost(wall: launch.duration(to: .now) / .milliseconds(1), cpu: milliseconds(on: CLOCK_PROCESS_CPUTIME_ID))
  }

  /// The CPU time that the current thread has used so far.
  static var threadTime: Double { milliseconds(on: CLOCK_THREAD_CPUTIME_ID) }

  private static func milliseconds(on clock: clockid_t) -> Double {
    var time = timespec()
    clock_gettime(clock, &time)
    return Double(time.tv_sec) * 1e3 + Double(time.tv_nsec) / 1e6
  }

  static func of(isolation: isolated (any Actor)? = #isolation, _ work: () async throws -> Void) async rethrows -> Cost
  {
    let start = now
    try await work()
    return now - start
  }

  static func ofBlocking(_ work: () throws -> Void) rethrows -> Cost {
    let start = now
    try work()
    return now - start
  }

  static func + (lhs: Cost, rhs: Cost) -> Cost { Cost(wall: lhs.wall + rhs.wall, cpu: lhs.cpu + rhs.cpu) }

  static func - (lhs: Cost, rhs: Cost) -> Cost { Cost(wall: lhs.wall - rhs.wall, cpu: lhs.cpu - rhs.cpu) }
}

/// The rounds of a measurement, and the rows of the Markdown table.
enum Report {
  typealias Case = () async throws -> Cost

  /// Runs the cases in turn, round after round, and returns each one's median. The first round warms up.
  static func interleave(rounds: Int, _ cases: [Case], isolation: isolated (any Actor)? = #isolation) async throws
    -> [Cost]
  {
    var samples: [[Cost]] = cases.map { _ in [] }
    for _ in 0...rounds {
      for index in cases.indices { samples[index].append(try await cases[index]()) }
    }
    return samples.map { costs in
      Cost(
        wall: costs.dropFirst().map(\.wall).sorted()[rounds / 2], cpu: costs.dropFirst().map(\.cpu).sorted()[rounds / 2]
      )
    }
  }

  static func printHeader() {
    print("| Case | Measured (CPU) | Baseline (CPU) | Ratio | Limit |\n|---|---|---|---|---|")
  }

  static func row(_ name: String, _ cost: Cost, _ baseline: Cost, limit: Double? = nil) {
    let cells = [cost, baseline].map { "\(number($0.wall)) ms (\(number($0.cpu)))" }
    row(name, cells: cells, ratio: cost.wall / baseline.wall, limit: limit)
  }

  static func row(_ name: String, _ value: Double, _ baseline: Double, unit: String, limit: Double? = nil) {
    row(name, cells: [value, baseline].map { "\(number($0)) \(unit)" }, ratio: value / baseline, limit: limit)
  }

  private static func row(_ name: String, cells: [String], ratio: Double, limit: Double?) {
    let verdict = limit.map { "≤ \(number($0))×, \(ratio <= $0 ? "met" : "missed")" } ?? ""
    print("| " + ([name] + cells + [String(format: "%.2f×", ratio), verdict]).joined(separator: " | ") + " |")
  }

  private static func number(_ value: Double) -> String { String(format: value < 100 ? "%.3g" : "%.0f", value) }
}
