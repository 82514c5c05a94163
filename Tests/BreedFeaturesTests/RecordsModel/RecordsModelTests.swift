import TestSupport
import Testing

/// Random changes to cats and their notes in two windows, with another device, restarts and sign-outs.
///
/// `BREEDS_MODEL_SEEDS=200` runs the first 200 seeds and prints how many changes had a needless error.
/// `BREEDS_MODEL_SEEDS=17-17` runs one, and prints all that happened in it.
@MainActor @Suite struct RecordsModelTests {
  private static let chosenSeeds: Range<Int>? = ProcessInfo.processInfo.environment["BREEDS_MODEL_SEEDS"].map { text in
    let ends = text.split(separator: "-").compactMap { Int($0) }
    return ends.count == 2 ? ends[0]..<max(ends[0], ends[1]) + 1 : 0..<(ends.first ?? 0)
  }

  @Test @available(iOS 17, macOS 14, *) func aServerThatMisbehavesCostsNoWorkAndNoFrameIsWrong() async throws {
    _ = try await run(Self.chosenSeeds ?? 0..<12, .misbehaving)
  }

  @Test @available(iOS 17, macOS 14, *) func aLostReplyAloneCausesNoError() async throws {
    let seedsWithError = try await run(Self.chosenSeeds ?? 0..<4, .lostRepliesOnly)
    #expect(seedsWithError == [])
  }

  @Test @available(iOS 17, macOS 14, *) func aSeedAlwaysGivesTheSameRun() async throws {
    let runs = try [ModelRun(seed: 1, .misbehaving), ModelRun(seed: 1, .misbehaving)]
    for run in runs { try await run.run() }
    #expect(runs[0].oracle.log == runs[1].oracle.log)
  }

  /// Records each run's fault, and returns the seeds in which a lost reply led to a needless error.
  @available(iOS 17, macOS 14, *) private func run(_ seeds: Range<Int>, _ setting: ModelRun.Setting) async throws
    -> [Int]
  {
    var all: [(seed: Int, errors: ModelErrors)] = []
    for seed in seeds {
      let run = try ModelRun(seed: seed, setting)
      do { try await run.run() } catch { run.oracle.require(false, "A call has thrown: \(error)") }
      for fault in run.oracle.faults { Issue.record("Seed \(seed): \(fault)") }
      if seeds.count == 1 { print(run.oracle.log.joined(separator: "\n")) }
      all.append((seed, run.errors))
    }
    if Self.chosenSeeds != nil {
      let sums = [\ModelErrors.changeCount, \.unconfirmedCount, \.falseCount].map { count in
        all.reduce(0) { $0 + $1.errors[keyPath: count] }
      }
      print("\(setting): of \(sums[0]) changes, \(sums[1]) were unconfirmed and \(sums[2]) had a false error.")
    }
    return all.filter { $0.errors.afterLostReplyCount > 0 }.map(\.seed)
  }
}
