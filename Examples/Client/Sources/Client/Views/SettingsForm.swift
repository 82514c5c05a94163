#if canImport(SwiftUI)
  import BreedFeatures
  import BreedFixtures
  import SwiftUI

  struct SettingsForm: View {
    let app: AppModel
    @State var draft: AppSettings
    @State var failure: String?

    var body: some View {
      Form {
        TextField("Account", text: $draft.account)
        Picker("Feed", selection: $draft.variant) {
          ForEach(BreedFeed.Variant.allCases.map(\.rawValue), id: \.self) { Text($0) }
        }
        Toggle("Use the Bundled Breeds", isOn: $draft.usesBundledWorld)
        Button("Apply") { change { try app.apply(draft) } }
        Button("Sign Out") { change { try await app.signOut() } }
        if let failure { Text(failure) }
      }
      .navigationTitle("Settings")
    }

    private func change(_ work: @escaping () async throws -> Void) {
      Task {
        do { try await work() } catch { failure = error.localizedDescription }
        draft = app.session.settings
      }
    }
  }

  #Preview("Settings") { try? SettingsForm(app: .preview(.loaded), draft: AppSettings()) }
#endif
