/// Takes the place of a stubbed session's cache, which would answer ahead of the stubs and, on Linux, makes
/// cancellation crash now and then.
///
/// On Linux it also says "nothing cached" at once. Foundation then creates the protocol inside `resume()`, on the
/// session's queue and holding no lock, where a reply can be given with no change of thread and before the task can be
/// cancelled.
final class EmptyCache: URLCache, @unchecked Sendable {
  #if canImport(FoundationNetworking)
    static let instance: URLCache? = EmptyCache(memoryCapacity: 0, diskCapacity: 0, diskPath: nil)

    override func getCachedResponse(
      for dataTask: URLSessionDataTask, completionHandler: @escaping (CachedURLResponse?) -> Void
    ) {
      completionHandler(nil)
    }
  #else
    static let instance: URLCache? = nil
  #endif
}
