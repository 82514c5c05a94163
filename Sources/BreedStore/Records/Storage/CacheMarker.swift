import WebGroundwork

/// An empty file in the cache's folder, which says that an account has records elsewhere.
///
/// Removing the cache through the library renames the file, and the account removes its records when it next finds the
/// new name. If the system empties the cache, the file is simply gone, and the records stay.
struct CacheMarker: Sendable {
  private static let prefix: String = "records-"
  private static let keptSuffix: String = ".kept"
  private static let removedSuffix: String = ".removed"
  private static let listSuffix: String = ".sqlite"

  private let folder: URL
  private let stem: String

  init(in folder: URL, for account: Account) {
    self.folder = folder
    stem = folder.path + "/" + Self.prefix + account.id
  }

  /// The file in the cache's folder in which a world with no `userData` keeps an account's lists.
  static func listFileName(of account: Account) -> String { prefix + account.id + listSuffix }

  /// Marks the records of every account as removed, and deletes the lists that are in the folder itself.
  static func noteRemoval(inFolder path: String) {
    let names = path.hasPrefix("/") ? (try? FileManager.default.contentsOfDirectory(atPath: path)) ?? [] : []
    for name in names.sorted()
    where name.range(of: "^\(prefix)[0-9a-f]+-[0-9a-f]+\\.", options: .regularExpression) != nil {
      let file = path + "/" + name
      if name.hasSuffix(keptSuffix) { rename(file, file.dropLast(keptSuffix.count) + removedSuffix) }
      if name.hasSuffix(listSuffix) || name.hasSuffix(listSuffix + "-journal") { unlink(file) }
    }
  }

  var showsRemoval: Bool { access(stem + Self.removedSuffix, F_OK) == 0 }

  func forgetRemoval() { unlink(stem + Self.removedSuffix) }

  /// A cache that cannot be written cannot be removed either, so a failure does no harm.
  func place() {
    guard access(stem + Self.keptSuffix, F_OK) != 0 else { return }
    try? CacheDirectory(folder).create()
    if case let file = open(stem + Self.keptSuffix, O_CREAT | O_WRONLY | O_CLOEXEC, 0o600), file >= 0 { close(file) }
  }
}
