import Observation

/// Gives every view that asks with the same arguments the same model.
///
/// A view need not hold its model, so the registry holds the most recently used ones. It refers to the rest weakly, so
/// that they do not pile up. If a model that a view has read is deallocated, that view is redrawn, and asks for a new one.
/// Otherwise its body would keep observing the old model while its task ran the new one.
///
/// It passes the repository's changes to the models. Each of them holds it, so a model keeps working without its library.
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor
final class ModelRegistry: RepositoryObserver {
  @MainActor @Observable
  fileprivate final class Entry {
    /// Read by each view that asks for the model, so that setting it redraws them.
    var isRemoved: Bool = false
    @ObservationIgnored weak var model: (any ScreenModel)?
    @ObservationIgnored var retainedModel: (any ScreenModel)?
    @ObservationIgnored var keys: [AnyHashable] = []
    @ObservationIgnored var lastUse: Int = 0
    /// What it adds to `retainedByteCount`.
    @ObservationIgnored var byteCount: Int = 0
  }

  private static let retainedCountLimit: Int = 256
  private static let retainedByteLimit: Int = 32 << 20

  private var entriesByKey: [AnyHashable: Entry] = [:]
  /// Every entry that has not been removed, by the number of its first use.
  private var entries: [Int: Entry] = [:]
  private var retained: [Entry] = []
  private var retainedByteCount: Int = 0
  private var useCount: Int = 0

  /// The models that are alive.
  var models: [any ScreenModel] { entries.values.compactMap(\.model) }

  /// Returns the model with this key, and creates it if there is none.
  ///
  /// Pass false for `retains` if the model may hold the library, which would make a cycle.
  func model<Model: ScreenModel>(for key: some Hashable, retains: Bool = true, create: () throws -> Model) rethrows
    -> Model
  {
    useCount += 1
    let existing = entriesByKey[key].flatMap { entry in (entry.model as? Model).map { (entry, $0) } }
    let (entry, model) = try existing ?? add(create(), for: key)
    entry.lastUse = useCount
    _ = entry.isRemoved
    if retains, entry.retainedModel == nil {
      releaseOldModels()
      entry.retainedModel = model
      retained.append(entry)
      measure(entry)
    }
    return model
  }

  /// Makes `key` lead to `model` as well, unless another model has it.
  func addKey(_ key: some Hashable, for model: some ScreenModel) {
    guard entriesByKey[key]?.model == nil, let entry = entries.values.first(where: { $0.model === model }) else {
      return
    }
    entry.keys.append(key)
    entriesByKey[key] = entry
  }

  /// Stops holding any model. They hold the registry, so its library calls this as it is deallocated.
  func releaseAll() {
    for entry in exchange(&retained, with: []) { entry.retainedModel = nil }
  }

  /// The task is queued on the main actor before the call that caused the change returns there.
  nonisolated func repositoryChanged(_ change: RepositoryChange) {
    if case .state = change { return }
    Task { @MainActor in
      for model in models {
        model.handle(change)
        if case .cleared(reloads: true) = change { model.loop.reload(.ifStale) }
      }
    }
  }

  private func add<Model: ScreenModel>(_ model: Model, for key: AnyHashable) -> (Entry, Model) {
    let entry = Entry()
    entry.model = model
    entry.keys = [key]
    entriesByKey[key] = entry
    entries[useCount] = entry
    model.loop.onDeallocation = { [weak self, number = useCount] in
      self?.removeEntry(number)
    }
    model.loop.onChange = { [self, weak entry] in if let entry { measure(entry) } }
    return (entry, model)
  }

  private func removeEntry(_ number: Int) {
    guard let entry = entries.removeValue(forKey: number) else { return }
    for key in entry.keys where entriesByKey[key] === entry { entriesByKey[key] = nil }
    entry.isRemoved = true
  }

  private func measure(_ entry: Entry) {
    let byteCount = entry.retainedModel?.byteCount ?? 0
    retainedByteCount += byteCount - exchange(&entry.byteCount, with: byteCount)
  }

  private func releaseOldModels() {
    while retained.count >= Self.retainedCountLimit || retainedByteCount > Self.retainedByteLimit {
      guard let oldest = retained.indices.min(by: { retained[$0].lastUse < retained[$1].lastUse }) else { return }
      let entry = retained.remove(at: oldest)
      entry.retainedModel = nil
      measure(entry)
    }
  }
}
