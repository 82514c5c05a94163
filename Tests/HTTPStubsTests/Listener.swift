import TestSupport

let base = url("https://api.invalid/")

/// A session delegate that records its callbacks.
final class Listener: NSObject, URLSessionDataDelegate, Sendable {
  let pieces = Locked<[String]>([])
  let redirects = Locked<[URL?]>([])
  let uploaded = Locked<[Int64]>([])
  let end = Promise<Void>()
  private let followsRedirects: Bool

  init(followsRedirects: Bool = true) {
    self.followsRedirects = followsRedirects
  }

  func session(on stubs: Stubs) -> URLSession {
    URLSession(configuration: stubs.add(to: .ephemeral), delegate: self, delegateQueue: nil)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    pieces.withLock { $0.append(data.text) }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
    totalBytesExpectedToSend: Int64
  ) {
    uploaded.withLock { $0 = [totalBytesSent, totalBytesExpectedToSend] }
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    end.resolve(error.map { .failure($0) } ?? .success(()))
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
    newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    redirects.withLock { $0.append(request.url) }
    completionHandler(followsRedirects ? request : nil)
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask,
    needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
  ) {
    completionHandler(InputStream(data: Data("from the delegate".utf8)))
  }
}

func request(_ target: String = "/", method: String = "GET", headers: [String: String] = [:], body: String? = nil)
  -> URLRequest
{
  var request = URLRequest(url: target.contains("://") ? url(target) : url("https://api.invalid" + target))
  request.httpMethod = method
  request.httpBody = body.map { Data($0.utf8) }
  for (name, value) in headers { request.setValue(value, forHTTPHeaderField: name) }
  return request
}

extension URLSession {
  func text(_ target: String = "/") async throws -> String { try await data(for: request(target)).0.text }

  func response(_ request: URLRequest) async throws -> HTTPURLResponse? {
    try await data(for: request).1 as? HTTPURLResponse
  }

  /// The same through a completion handler.
  func textByCallback() async throws -> String {
    let result = Promise<String>()
    dataTask(with: base) { data, _, error in result.resolve(error.map { .failure($0) } ?? .success(data?.text ?? "")) }
      .resume()
    return try await result.value
  }
}

/// The error that `work` throws, if it has this type.
func thrown<Failure>(_ type: Failure.Type, by work: () async throws -> Any) async -> Failure? {
  do {
    _ = try await work()
    return nil
  } catch {
    return error as? Failure ?? Stubs.Failure(error) as? Failure
  }
}

/// A set that answers every request with `text`.
func saying(_ text: String) -> Stubs {
  let stubs = Stubs()
  stubs.on(.any).reply(.text(text))
  return stubs
}
