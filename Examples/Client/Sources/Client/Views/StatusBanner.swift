#if canImport(SwiftUI)
  import BreedFeatures
  import SwiftUI

  /// The rows at the top of a list that say what has not reached the server.
  struct StatusBanner: View {
    let session: Session
    @State private var failure: String?

    var body: some View {
      let status = session.library.status
      if status.isOffline { Text("You are offline.") }
      if status.needsSignIn { Text("The server has refused the API key.") }
      if status.pendingCount > 0 { Text("Changes to send: \(status.pendingCount)") }
      ForEach(session.failedChanges) { change in
        HStack {
          Text("A change was not saved. \(change.error?.message ?? "")")
          Button("Retry") { attempt { try session.library.retry(change) } }
          Button("Discard") { attempt { try session.library.discard(change) } }
        }
        .buttonStyle(.borderless)
      }
      if let failure { Text(failure) }
    }

    private func attempt(_ change: () throws -> Void) {
      failure = nil
      do { try change() } catch { failure = error.localizedDescription }
    }
  }
#endif
