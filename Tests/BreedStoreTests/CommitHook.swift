@testable import BreedStore

#if canImport(SQLite3)
  import SQLite3
#else
  import CBreedSQLite
#endif

/// Runs a closure inside each commit of a connection, for as long as the test keeps this object.
final class CommitHook: Sendable {
  private let action: @Sendable () -> Void

  init(_ action: @escaping @Sendable () -> Void) {
    self.action = action
  }

  func install(on database: Database) {
    sqlite3_commit_hook(
      database.handle,
      { context in
        if let context { Unmanaged<CommitHook>.fromOpaque(context).takeUnretainedValue().action() }
        return 0
      }, Unmanaged.passUnretained(self).toOpaque())
  }
}
