import BreedFeatures
import Observation

/// The app's root. It replaces the session when the account, the variant or the world changes.
@Observable final class AppModel {
  private(set) var session: Session
  private let configuration: Configuration

  init(_ configuration: Configuration) throws {
    self.configuration = configuration
    session = try Session(configuration.savedSettings(), configuration)
  }

  /// The previous account keeps its cache and its pending writes, which are sent when it is chosen again.
  func apply(_ settings: AppSettings) throws {
    let next = try Session(settings, configuration)
    try FileManager.default.createDirectory(at: configuration.folder, withIntermediateDirectories: true)
    try JSONEncoder().encode(settings).write(to: configuration.settingsFile, options: .atomic)
    session = next
  }

  /// Removes the account's cache and its pending writes, and continues as the guest.
  func signOut() async throws {
    // The account's data belongs to the backend, whichever feed or world is on screen.
    if !session.settings.usesBackend { try apply(AppSettings(account: session.settings.account)) }
    try session.reactions?.outbox.removeAll()
    try await session.library.repository.signOut()
    try apply(AppSettings())
  }
}
