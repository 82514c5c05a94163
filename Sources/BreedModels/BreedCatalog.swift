import Foundation
import WebGroundwork

/// The breeds of one feed as of one sync. Lookup, order and search are pure functions of it.
///
/// ```swift
/// let rows = catalog.search("blue eyes", order: .popularity)
/// let breed = catalog.breed(named: "maine coon")
/// ```
public struct BreedCatalog: Sendable, Equatable {
  /// How many breeds a sync added, updated and removed. A breed that only moved is not counted.
  public struct Changes: Sendable, Hashable {
    /// Breeds that were not there before.
    public var added: Int
    /// Breeds with any field or detail changed. A new name under the same `sourceID` is one update.
    public var updated: Int
    /// Breeds that are gone.
    public var removed: Int

    /// Creates the counts; by default, no change.
    public init(added: Int = 0, updated: Int = 0, removed: Int = 0) {
      self.added = added
      self.updated = updated
      self.removed = removed
    }
  }

  /// The breeds, in the feed's order.
  public let breeds: [Breed]
  /// The feed's URL or file, without any password or key.
  public let source: URL
  /// When the feed last supplied or confirmed these breeds.
  public package(set) var syncedAt: Date
  /// What that sync changed.
  public package(set) var changes: Changes
  /// Human-readable warnings about what that sync skipped, dropped or repaired.
  public package(set) var warnings: [String]
  /// Whether the breeds came from the app's seed, and no sync has succeeded yet. ``syncedAt`` is then when it was stored.
  public package(set) var isSeed: Bool = false
  /// Whether the last warning is about pages that were not read.
  package var hasUnreadPages: Bool = false

  // The indexes are built on first use and shared between copies, so a client that never searches does not build them.
  let idIndex = Lazy<[Breed.ID: Int]>()
  let nameIndex = Lazy<NameIndex>()
  let searchIndex = Lazy<SearchIndex>()
  let columns = Locked<[String: Column]>([:])

  /// Creates a catalogue, as for a preview. The breeds' ids should be distinct.
  public init(breeds: [Breed], source: URL, syncedAt: Date, changes: Changes = Changes(), warnings: [String] = []) {
    self.breeds = breeds
    self.source = source
    self.syncedAt = syncedAt
    self.changes = changes
    self.warnings = warnings
  }

  /// Compares the breeds, the source, the date, the changes, the warnings and `isSeed`.
  public static func == (lhs: BreedCatalog, rhs: BreedCatalog) -> Bool {
    lhs.syncedAt == rhs.syncedAt && lhs.source == rhs.source && lhs.changes == rhs.changes
      && lhs.warnings == rhs.warnings && lhs.isSeed == rhs.isSeed && lhs.breeds == rhs.breeds
  }

  var names: NameIndex { nameIndex.value { NameIndex(breeds) } }
}
