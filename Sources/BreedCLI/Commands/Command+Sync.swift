import BreedStore
import BreedSupport

extension Command {
  static let sync: Command = Command(
    name: "sync", summary: "Fetch a feed into the cache", takesSource: true,
    options: [.records, .field, .ifOlderThan, .timeout, .photos],
    examples: [
      "breeds sync", "breeds sync --variant with-more",
      "breeds sync --url https://example.com/breeds.json --if-older-than 15m",
      "breeds sync --file cats.json --records payload.felines --field name=title",
    ]
  ) { context in
    let console = context.console
    var source = try Source(context.invocation, tool: context.tool) ?? .forPlainSync(tool: context.tool)
    if let format = try context.invocation.format() { source.feed = source.feed.reading(format) }
    let events = Locked<[BreedEvent]>([])
    let repository = try context.repository(for: source) { event in events.withLock { $0.append(event) } }
    let maximumAge = try context.invocation.duration(.ifOlderThan)
    let progress = ProgressLine(context)
    let state = try await progress.spinning("Syncing \(source.label)") {
      try await repository.sync(ifOlderThan: maximumAge)
    }
    var report = SyncReport(state, source: source.label, events: events.value)
    for warning in report.feedWarnings { console.warn(warning) }
    guard let catalog = state.catalog, state.error == nil else {
      if context.wantsJSON { try? console.print(json: report) }
      throw report.exit
    }
    if !context.wantsJSON { try console.printWrapped(report.summary(age: context.age(of: catalog.syncedAt))) }
    if context.invocation.has(.photos) {
      let result = try await context.photoRepository().prefetchPhotos(for: catalog.breeds) {
        progress.showBar("Photos", completed: $0.completed, total: $0.total)
      }
      progress.clear()
      for warning in report.add(result, of: catalog.breeds) { console.warn(warning) }
      if !context.wantsJSON {
        try console.print(["Photos: \(result.total - result.failures.count) of \(result.total) fetched."])
      }
    }
    if context.wantsJSON { try console.print(json: report) }
  }
}
