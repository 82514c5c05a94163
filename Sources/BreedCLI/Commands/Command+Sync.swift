import BreedStore
import WebGroundwork

extension Command {
  static let sync: Command = Command(
    name: "sync", summary: "Fetch a feed into the cache", takesSource: true,
    options: [.last, .records, .field, .pageBy, .ifOlderThan, .force, .timeout, .photos],
    examples: [
      "breeds sync", "breeds sync --url https://example.com/breeds.json --if-older-than 15m",
      "breeds sync --file cats.json --records payload.felines --field name=title",
      "breeds sync --url https://example.com/breeds --page-by after=meta.cursor", "breeds sync --last",
    ]
  ) { context in
    let console = context.console
    let (source, state, report) = try await runSync(context)
    for warning in report.feedWarnings { console.warn(warning) }
    guard let catalog = state.catalog, state.error == nil else {
      if context.wantsJSON { try? console.print(json: report) }
      throw report.exit
    }
    if !context.wantsJSON { try console.printWrapped(report.summary(age: context.age(of: catalog.syncedAt))) }
    let whole =
      context.invocation.has(.photos)
      ? try await fetchPhotos(of: catalog, from: source, report: report, context) : report
    if context.wantsJSON { try console.print(json: whole) }
  }

  private static func runSync(_ context: Context) async throws -> (Source, BreedState, SyncReport) {
    let chosen = try await chosenSource(context)
    var source = try chosen ?? .forPlainSync(tool: context.tool)
    source.feed = source.feed.reading(try context.invocation.format(changing: source.feed.format))
    let maximumAge = try context.invocation.duration(.ifOlderThan)
    let isForced = context.invocation.has(.force)
    guard !isForced || maximumAge == nil else {
      throw Exit.usage("--force and --if-older-than cannot be used together.")
    }
    let events = Locked<[BreedEvent]>([])
    let repository = try context.repository(for: source) { event in events.withLock { $0.append(event) } }
    var state: BreedState
    do {
      let earlier = chosen == nil && source.isBundled ? try await repository.cache.usage().feeds.first : nil
      state = try await ProgressLine(context).spinning("Syncing \(source.label)") {
        try await isForced ? repository.reload() : repository.sync(ifOlderThan: maximumAge)
      }
      if let earlier, earlier.source != source.url, state.error == nil {
        context.console.note(
          "The bundled feed now takes the place of \(Source.label(for: earlier.source)), which stays cached. "
            + "To sync the current feed, use `breeds sync --last`.")
      }
    } catch let error as BreedError {
      state = .failed(error, cached: nil)
    }
    guard state != .idle else { throw Exit.failure("The cache was cleared during the sync, so nothing was stored.") }
    return (source, state, SyncReport(state, source: source.label, events: events.value))
  }

  private static func chosenSource(_ context: Context) async throws -> Source? {
    if let source = try Source(context.invocation, tool: context.tool) { return source }
    return context.invocation.has(.last) ? try await .again(context.cachedFeed(), tool: context.tool) : nil
  }

  /// Returns the report with the photos' outcome added.
  private static func fetchPhotos(of catalog: BreedCatalog, from source: Source, report: SyncReport, _ context: Context)
    async throws
    -> SyncReport
  {
    let progress = ProgressLine(context)
    let result = try await context.photoRepository(for: source.feed).prefetchPhotos(for: catalog.breeds) {
      progress.showBar("Photos", completed: $0.completed, total: $0.total)
    }
    progress.clear()
    var report = report
    for warning in report.add(result, of: catalog.breeds) { context.console.warn(warning) }
    if !context.wantsJSON {
      try context.console.print(["Photos: \(result.total - result.failures.count) of \(result.total) fetched."])
    }
    return report
  }
}
