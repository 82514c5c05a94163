import Observation
import WebGroundwork

/// One photo, for the view that shows it. Get it from a ``BreedLibrary``, in the view's body and again in its task.
///
/// ```swift
/// let data = library.photo(of: breed).data  // in the body
/// await library.photo(of: breed).run()  // in `.task`
/// ```
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor @Observable
public final class BreedPhoto: ObservedModel, ScreenModel {
  /// How long a running photo waits before it uses the network, so that rows which scroll past send nothing.
  private static let scrollDelay: Duration = .milliseconds(100)

  /// The image's bytes. They are there at once if the photo is in memory, and stay during a reload or a failure.
  ///
  /// They become `nil` if the server no longer has the photo, on a sign-out and when the cache is removed.
  public private(set) var data: Data?
  /// Why the last load failed, if it did.
  public private(set) var error: BreedError?
  /// Whether ``run()`` is waiting for the network.
  public private(set) var isLoading: Bool = false

  let loop: ReloadLoop
  let images = DecodedImages()
  /// Nil for a photo that is no breed's.
  let breedID: Breed.ID?
  /// Nil if the breed has no photo.
  @ObservationIgnored private(set) var source: PhotoSource?

  private let context: PhotoContext
  private let noPhoto: BreedError?
  /// Reads the bytes of a file that is not sent yet.
  @ObservationIgnored private var readFile: (@Sendable () throws -> Data?)?
  /// The photo of the current source. After a change of link, ``data`` may still be the previous one.
  @ObservationIgnored private var slot: Slot<Data>?
  /// A view may still hold an older copy of the breed, whose link must not replace the newer one.
  @ObservationIgnored private var formerSources: Set<PhotoSource> = []

  init(source: PhotoSource?, of breed: Breed?, context: PhotoContext) {
    self.source = source
    self.context = context
    breedID = breed?.id
    noPhoto = breed.map(BreedError.noPhoto)
    loop = ReloadLoop(clock: context.clock)
    slot = makeSlot(showing: source.flatMap(context.photos.inMemory))
    data = slot?.shown?.value
    error = source.map(context.failure) ?? noPhoto
  }

  /// Creates the photo of a file that has no link.
  init(file: RecordFile, in store: RecordStore, context: PhotoContext) {
    self.context = context
    breedID = nil
    noPhoto = BreedError(.noPhoto, "The server gave no link to the file \"\(file.name.excerpt())\".")
    loop = ReloadLoop(clock: context.clock)
    data = file.data
    error = file.stored == nil ? noPhoto : nil
    if let stored = file.stored { readFile = { @Sendable in try store.bytes(of: stored) } }
  }

  /// For the view's `.task`: shows the cached photo at once, and keeps it current until the task is cancelled.
  ///
  /// It loads again after a retryable failure, on a refresh of the library, when the breed's link changes, after a write to
  /// that link, and when the cached photos are removed. It waits about 0.1 seconds before it uses the network.
  public func run() async {
    await loop.run(load)
    if !loop.isRunning { images.release() }
  }

  /// Shows the cached photo at once, and then the current one. It loads once; prefer ``run()`` in a view.
  public func load() async {
    await loop.loadOnce(.ifStale, load)
  }

  var byteCount: Int { data?.count ?? 0 }
  var delaysRefresh: Bool { false }

  /// Takes a new link to the same photo, as when a signature is renewed.
  func renewLink(_ new: PhotoSource?) {
    guard let new, new.identity == source?.identity, !formerSources.contains(new) else { return }
    changeSource(to: new)
  }

  func changeSource(to new: PhotoSource?) {
    guard new != source else { return }
    if let source { formerSources.insert(source) }
    let isSamePhoto = new?.identity == source?.identity
    source = new
    slot = makeSlot(showing: isSamePhoto ? slot?.shown : nil)
    if isSamePhoto { loop.reload(.resume) } else { loop.restart(.ifStale) }
  }

  func handle(_ change: RepositoryChange) {
    switch change {
    case .state:
      break
    case .invalidated(let written):
      let endpoint = slot?.shown?.endpoint ?? source.flatMap(context.photos.endpoint)
      if endpoint?.overlaps(written) == true { loop.invalidate() }
    case .removedPhotos where readFile != nil:
      break
    case .removedPhotos where loop.isRunning:
      loop.restart(.ifStale)
    case .removedPhotos, .cleared:
      slot = makeSlot(showing: nil)
      show(nil, error: source == nil ? noPhoto : nil)
      loop.interrupt()
    }
  }

  /// A refresh does not revalidate a fresh photo, since a screen has many and they rarely change.
  private func makeSlot(showing photo: LoadedPhoto?) -> Slot<Data>? {
    source.map { source in Slot(showing: photo) { [photos = context.photos] _ in photos.loader(for: source) } }
  }

  private func load(_ trigger: ReloadLoop.Trigger) async -> BreedError? {
    if let readFile {
      let bytes = if let data { data } else { try? await offload { _ in try readFile() } }
      return show(bytes, error: bytes == nil ? noPhoto : nil)
    }
    guard let source, let slot else { return show(nil, error: noPhoto) }
    // Only the disk shows what another process has invalidated, so a refresh reads that.
    if trigger != .refresh, let photo = slot.shown ?? context.photos.inMemory(source), context.photos.useIfFresh(photo)
    {
      if slot.shown == nil { self.slot = makeSlot(showing: photo) }
      return show(photo.value, error: nil)
    }
    slot.receive(.ifStale)
    await slot.loadFromCache()
    guard !Task.isCancelled else { return nil }
    guard slot.needsLoad else { return show(slot.shown?.value, error: nil) }
    data = slot.shown?.value ?? data
    if let failure = context.failure(of: source) { return show(data, error: failure) }

    isLoading = true
    defer { isLoading = false }
    guard (try? await context.scrollClock.sleep(for: Self.scrollDelay)) != nil else { return nil }
    await slot.download()
    guard !Task.isCancelled else { return nil }
    if slot.error == nil, slot.isInvalidated { loop.invalidate() }
    if let failure = slot.error { context.record(failure, of: source) }
    // The link may have been renewed meanwhile.
    if slot !== self.slot { self.slot = makeSlot(showing: slot.shown) }
    return show(slot.isGone ? nil : slot.shown?.value ?? data, error: slot.error)
  }

  @discardableResult
  private func show(_ new: Data?, error failure: BreedError?) -> BreedError? {
    data = new
    error = failure
    if new == nil { images.release() }
    return failure
  }
}
