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
    guard let source, let catalog = state.catalog, state.error == nil else {
      if context.wantsJSON { try? console.print(json: report) }
      throw report.exit
    }
    if !context.wantsJSON { try console.printWrapped(report.summary(age: context.age(of: catalog.syncedAt))) }
    let whole =
      context.invocation.has(.photos)
      ? try await fetchPhotos(of: catalog, from: source, report: report, context) : report
    if context.wantsJSON { try console.print(json: whole) }
  }

  private static func runSync(_ context: Context) async throws -> (Source?, BreedState, SyncReport) {
    let invocation = context.invocation
    let maximumAge = try invocation.duration(.ifOlderThan)
    let isForced = invocation.has(.force)
    guard !isForced || maximumAge == nil else {
      throw Exit.usage("--force and --if-older-than cannot be used together.")
    }
    let named = try Source(invocation, tool: context.tool)
    // Wrong usage is reported before any error of the cache.
    _ = try invocation.format(changing: BreedFeed.Format())
    let events = Locked<[BreedEvent]>([])
    var source = try named ?? (invocation.has(.last) ? nil : .fromEnvironment(tool: context.tool))
    var remembered = BreedFeed.Format()
    var state: BreedState
    do {
      let cached = try await context.cache.usage().feeds
      if invocation.has(.last), cached.isEmpty { throw Context.nothingSynced }
      source = try source ?? cached.first.map { try .again($0, tool: context.tool) }
      var chosen = source ?? Source(.standard, isBundled: true, tool: context.tool)
      // A path is often used again for another feed, so a file that is named starts with no mapping.
      if named == nil || (!isForced && chosen.url.isWebLink) {
        remembered = cached.first { $0.source == chosen.url }?.format ?? remembered
      }
      chosen.feed = chosen.feed.reading(try invocation.format(changing: remembered))
      source = chosen
      let repository = try context.repository(for: chosen) { event in events.withLock { $0.append(event) } }
      state = try await ProgressLine(context).spinning("Syncing \(chosen.label)") {
        try await isForced ? repository.reload() : repository.sync(ifOlderThan: maximumAge)
      }
    } catch let error as BreedError {
      state = .failed(error, cached: nil)
    }
    guard state != .idle else { throw Exit.failure("The cache was cleared during the sync, so nothing was stored.") }
    var report = SyncReport(state, source: source?.label ?? "the last feed", events: events.value)
    report.usesRememberedFormat = remembered != BreedFeed.Format() && remembered == source?.feed.format
    return (source, state, report)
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
