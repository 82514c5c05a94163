import Observation
import WebGroundwork

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedPhoto {
  /// Turns photos into images off the main actor, and caches the most recent images.
  ///
  /// Create one for each size of image, and keep it in a constant. A decoder that a body creates has nothing cached.
  ///
  /// ```swift
  /// let thumbnails = BreedPhoto.Decoder { data in UIImage(data: data)?.preparingThumbnail(of: size) }
  /// ```
  public final class Decoder<Image: Sendable>: Sendable {
    fileprivate struct Output: Sendable {
      let identity: URL?
      let data: Data
      /// Nil if the data is not an image that the closure can read.
      let image: Image?
    }

    fileprivate let id = UUID()
    private let countLimit: Int
    private let decode: @Sendable (Data) -> Image?
    private let queue = DispatchQueue(label: "Breeds.decode")
    /// The most recently used last.
    private let recent = Locked<[Output]>([])

    /// Creates a decoder.
    /// - Parameters:
    ///   - countLimit: The most images to cache, besides those of the photos that are running.
    ///   - decode: Makes an image of a photo's bytes. It is called on a background queue, for one photo at a time.
    public init(countLimit: Int = 100, _ decode: @escaping @Sendable (Data) -> Image?) {
      self.countLimit = max(countLimit, 1)
      self.decode = decode
    }

    fileprivate func cachedOutput(for data: Data, identity: URL?) -> Output? {
      recent.withLock { recent in
        guard let index = recent.lastIndex(where: { $0.identity == identity && $0.data == data }) else { return nil }
        recent.append(recent.remove(at: index))
        return recent.last
      }
    }

    /// Returns nil if the task is cancelled before the photo's turn.
    fileprivate func output(for data: Data, identity: URL?) async -> Output? {
      try? await offload(to: queue) { [self] cancellation in
        try cancellation.check()
        if let cached = cachedOutput(for: data, identity: identity) { return cached }
        let output = Output(identity: identity, data: data, image: decode(data))
        recent.withLock { $0 = ($0 + [output]).suffix(countLimit) }
        return output
      }
    }
  }

  /// For a view's body: returns the decoded photo, or `nil` until it has been decoded, which redraws the view.
  ///
  /// When ``data`` changes, the previous image is returned until the new one is ready.
  public func image<Image>(by decoder: Decoder<Image>) -> Image? {
    guard let data else { return nil }
    _ = images.finishedCount
    let held = images.outputs[decoder.id] as? Decoder<Image>.Output
    if let held, held.data == data { return held.image }
    let identity = source?.identity
    if let cached = decoder.cachedOutput(for: data, identity: identity) {
      if loop.isRunning { images.outputs[decoder.id] = cached }
      return cached.image
    }
    guard images.tasks[decoder.id] == nil else { return held?.image }
    images.tasks[decoder.id] = Task { [images, loop] in
      let output = await decoder.output(for: data, identity: identity)
      if loop.isRunning, !Task.isCancelled { images.outputs[decoder.id] = output }
      images.tasks[decoder.id] = nil
      images.finishedCount += 1
    }
    return held?.image
  }
}

/// One photo's decoded images, by decoder. They are held only while the photo is running, which bounds their memory.
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor @Observable
final class DecodedImages {
  /// Read by each view that asks for an image, so that the end of a decode redraws it.
  fileprivate var finishedCount: Int = 0
  @ObservationIgnored fileprivate var outputs: [UUID: Any] = [:]
  @ObservationIgnored fileprivate var tasks: [UUID: Task<Void, Never>] = [:]

  /// Also cancels the decodes that have not begun, so that rows which have scrolled past do not delay the visible ones.
  func release() {
    outputs = [:]
    for task in tasks.values { task.cancel() }
  }
}
