// swift-format-ignore-file
// The shape of Apple's URL loading API, for type-checking only. It differs from FoundationNetworking where Apple's does:
// delegate methods are optional, `URLProtocol`'s initialisers are not `required`, and its `task` and `client` are read-only.
// It has not been compared with a real SDK. Add a declaration only as Apple's documentation gives it.
@_exported import Foundation

@objc public class NSURLRequest: NSObject {}

@objc open class InputStream: NSObject {
  public init(data: Data) {}
  public init?(url: URL) { nil }
  open var hasBytesAvailable: Bool { false }
  open var streamStatus: Stream.Status { .notOpen }
  open var streamError: (any Error)? { nil }
  open func open() {}
  open func close() {}
  open func read(_ buffer: UnsafeMutablePointer<UInt8>, maxLength: Int) -> Int { 0 }
}

public struct URLRequest: Hashable, Sendable, _ObjectiveCBridgeable {
  public enum CachePolicy: Sendable {
    case useProtocolCachePolicy, reloadIgnoringLocalCacheData, returnCacheDataElseLoad, returnCacheDataDontLoad
  }
  public init(url: URL, cachePolicy: CachePolicy = .useProtocolCachePolicy, timeoutInterval: TimeInterval = 60) { fatalError() }
  public var url: URL?
  public var mainDocumentURL: URL?
  public var cachePolicy: CachePolicy
  public var timeoutInterval: TimeInterval
  public var httpMethod: String?
  public var httpBody: Data?
  public var httpBodyStream: InputStream? { get { nil } set {} }
  public var httpShouldHandleCookies: Bool
  public var allHTTPHeaderFields: [String: String]?
  public func value(forHTTPHeaderField field: String) -> String? { nil }
  public mutating func setValue(_ value: String?, forHTTPHeaderField field: String) {}
  public mutating func addValue(_ value: String, forHTTPHeaderField field: String) {}

  public func _bridgeToObjectiveC() -> NSURLRequest { fatalError() }
  public static func _forceBridgeFromObjectiveC(_ source: NSURLRequest, result: inout URLRequest?) {}
  public static func _conditionallyBridgeFromObjectiveC(_ source: NSURLRequest, result: inout URLRequest?) -> Bool { true }
  public static func _unconditionallyBridgeFromObjectiveC(_ source: NSURLRequest?) -> URLRequest { fatalError() }
}

@objc open class URLResponse: NSObject, @unchecked Sendable {
  public init(url: URL, mimeType: String?, expectedContentLength: Int, textEncodingName: String?) {}
  open var url: URL? { nil }
  open var mimeType: String? { nil }
  open var expectedContentLength: Int64 { 0 }
  open var textEncodingName: String? { nil }
}

@objc open class HTTPURLResponse: URLResponse, @unchecked Sendable {
  public init?(url: URL, statusCode: Int, httpVersion: String?, headerFields: [String: String]?) { nil }
  open var statusCode: Int { 0 }
  open var allHeaderFields: [AnyHashable: Any] { [:] }
  open func value(forHTTPHeaderField field: String) -> String? { nil }
  open class func localizedString(forStatusCode statusCode: Int) -> String { "" }
}

@objc open class CachedURLResponse: NSObject, @unchecked Sendable {}

@objc open class URLCredential: NSObject, @unchecked Sendable {
  public enum Persistence: Sendable { case none, forSession, permanent, synchronizable }
  public init(user: String, password: String, persistence: Persistence) {}
}

@objc open class URLCache: NSObject, @unchecked Sendable {
  public enum StoragePolicy: Sendable { case allowed, allowedInMemoryOnly, notAllowed }
  public init(memoryCapacity: Int, diskCapacity: Int, diskPath: String?) {}
}

public let NSURLAuthenticationMethodServerTrust: String = ""
public let NSURLAuthenticationMethodClientCertificate: String = ""
public let NSURLAuthenticationMethodNTLM: String = ""
public let NSURLAuthenticationMethodNegotiate: String = ""

@objc open class URLProtectionSpace: NSObject, @unchecked Sendable {
  open var authenticationMethod: String { "" }
}

@objc open class URLAuthenticationChallenge: NSObject, @unchecked Sendable {
  open var protectionSpace: URLProtectionSpace { fatalError() }
  open var failureResponse: URLResponse? { nil }
  open var previousFailureCount: Int { 0 }
}

public struct HTTPCookiePropertyKey: Hashable, Sendable {
  public static let name = Self(), value = Self(), domain = Self(), path = Self(), expires = Self(), secure = Self()
}

@objc open class HTTPCookie: NSObject, @unchecked Sendable {
  @nonobjc public init?(properties: [HTTPCookiePropertyKey: Any]) { fatalError() }
  public enum AcceptPolicy: Sendable { case always, never, onlyFromMainDocumentDomain }
  open var name: String { "" }
  open var value: String { "" }
  open var domain: String { "" }
  open var path: String { "" }
  open var isSecure: Bool { false }
  open var expiresDate: Date? { nil }
  open class func cookies(withResponseHeaderFields fields: [String: String], for url: URL) -> [HTTPCookie] { [] }
  open class func requestHeaderFields(with cookies: [HTTPCookie]) -> [String: String] { [:] }
}

@objc open class HTTPCookieStorage: NSObject, @unchecked Sendable {
  open class var shared: HTTPCookieStorage { fatalError() }
  open var cookies: [HTTPCookie]? { nil }
  open func cookies(for url: URL) -> [HTTPCookie]? { nil }
  open func deleteCookie(_ cookie: HTTPCookie) {}
  open func setCookie(_ cookie: HTTPCookie) {}
  open func setCookies(_ cookies: [HTTPCookie], for url: URL?, mainDocumentURL: URL?) {}
}

@objc open class URLSessionConfiguration: NSObject, @unchecked Sendable {
  open class var `default`: URLSessionConfiguration { fatalError() }
  open class var ephemeral: URLSessionConfiguration { fatalError() }
  open var identifier: String? { nil }
  open var protocolClasses: [AnyClass]?
  open var urlCache: URLCache?
  open var httpCookieStorage: HTTPCookieStorage?
  open var httpShouldSetCookies: Bool = true
  open var httpCookieAcceptPolicy: HTTPCookie.AcceptPolicy = .onlyFromMainDocumentDomain
  open var waitsForConnectivity: Bool = false
  open var allowsCellularAccess: Bool = true
  open var httpAdditionalHeaders: [AnyHashable: Any]?
  open var httpMaximumConnectionsPerHost: Int = 6
  open var connectionProxyDictionary: [AnyHashable: Any]?
  open var timeoutIntervalForRequest: TimeInterval = 60
  open var timeoutIntervalForResource: TimeInterval = 0
}

@objc open class URLSessionTask: NSObject, @unchecked Sendable {
  public enum State: Sendable { case running, suspended, canceling, completed }
  open var state: State { .running }
  open var taskIdentifier: Int { 0 }
  open var taskDescription: String?
  open var originalRequest: URLRequest? { nil }
  open var currentRequest: URLRequest? { nil }
  open var response: URLResponse? { nil }
  open var error: (any Error)? { nil }
  open var countOfBytesSent: Int64 { 0 }
  open var countOfBytesReceived: Int64 { 0 }
  open var countOfBytesExpectedToReceive: Int64 { 0 }
  open var delegate: (any URLSessionTaskDelegate)?
  open func resume() {}
  open func suspend() {}
  open func cancel() {}
}

@objc open class URLSessionDataTask: URLSessionTask, @unchecked Sendable {}
@objc open class URLSessionUploadTask: URLSessionDataTask, @unchecked Sendable {}
@objc open class URLSessionDownloadTask: URLSessionTask, @unchecked Sendable {}
@objc open class URLSessionWebSocketTask: URLSessionTask, @unchecked Sendable {}

@objc open class URLSession: NSObject, @unchecked Sendable {
  @objc public enum AuthChallengeDisposition: Int, Sendable {
    case useCredential, performDefaultHandling, cancelAuthenticationChallenge, rejectProtectionSpace
  }
  @objc public enum ResponseDisposition: Int, Sendable { case cancel, allow, becomeDownload, becomeStream }
  public typealias Completion = @Sendable (Data?, URLResponse?, (any Error)?) -> Void

  open class var shared: URLSession { fatalError() }
  public init(configuration: URLSessionConfiguration) {}
  public init(configuration: URLSessionConfiguration, delegate: (any URLSessionDelegate)?, delegateQueue: OperationQueue?) {}
  open var configuration: URLSessionConfiguration { fatalError() }
  open var delegate: (any URLSessionDelegate)? { nil }
  open var delegateQueue: OperationQueue { fatalError() }
  open func finishTasksAndInvalidate() {}
  open func invalidateAndCancel() {}
  open func dataTask(with request: URLRequest) -> URLSessionDataTask { fatalError() }
  open func dataTask(with url: URL) -> URLSessionDataTask { fatalError() }
  open func dataTask(with request: URLRequest, completionHandler: @escaping Completion) -> URLSessionDataTask { fatalError() }
  open func dataTask(with url: URL, completionHandler: @escaping Completion) -> URLSessionDataTask { fatalError() }
  open func uploadTask(with request: URLRequest, from bodyData: Data) -> URLSessionUploadTask { fatalError() }
  open func uploadTask(withStreamedRequest request: URLRequest) -> URLSessionUploadTask { fatalError() }
  open func getAllTasks(completionHandler: @escaping @Sendable ([URLSessionTask]) -> Void) {}
  public func upload(for request: URLRequest, from bodyData: Data, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (Data, URLResponse) { fatalError() }
  public func upload(for request: URLRequest, fromFile fileURL: URL, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (Data, URLResponse) { fatalError() }
  public func data(for request: URLRequest, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (Data, URLResponse) { fatalError() }
  public func data(from url: URL, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (Data, URLResponse) { fatalError() }
}

@objc public protocol URLSessionDelegate: Sendable {
  @objc optional func urlSession(_ session: URLSession, didBecomeInvalidWithError error: (any Error)?)
  @objc optional func urlSession(
    _ session: URLSession, didReceive challenge: URLAuthenticationChallenge,
    completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void)
}

@objc public protocol URLSessionTaskDelegate: URLSessionDelegate {
  @objc optional func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?)
  @objc optional func urlSession(
    _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
    completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void)
  @objc optional func urlSession(
    _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
    newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void)
  @objc optional func urlSession(
    _ session: URLSession, task: URLSessionTask, needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void)
  @objc optional func urlSession(
    _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
    totalBytesExpectedToSend: Int64)
}

@objc public protocol URLSessionDataDelegate: URLSessionTaskDelegate {
  @objc optional func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data)
  @objc optional func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void)
}

public protocol URLProtocolClient: AnyObject, Sendable {
  func urlProtocol(_ protocol: URLProtocol, wasRedirectedTo request: URLRequest, redirectResponse: URLResponse)
  func urlProtocol(_ protocol: URLProtocol, didReceive response: URLResponse, cacheStoragePolicy: URLCache.StoragePolicy)
  func urlProtocol(_ protocol: URLProtocol, didReceive challenge: URLAuthenticationChallenge)
  func urlProtocol(_ protocol: URLProtocol, didLoad data: Data)
  func urlProtocol(_ protocol: URLProtocol, didFailWithError error: any Error)
  func urlProtocolDidFinishLoading(_ protocol: URLProtocol)
}

@objc open class URLProtocol: NSObject {
  public init(request: URLRequest, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?) {}
  open var request: URLRequest { fatalError() }
  open var task: URLSessionTask? { nil }
  open var client: (any URLProtocolClient)? { nil }
  open class func canInit(with request: URLRequest) -> Bool { false }
  open class func canInit(with task: URLSessionTask) -> Bool { false }
  open class func canonicalRequest(for request: URLRequest) -> URLRequest { request }
  @discardableResult open class func registerClass(_ protocolClass: AnyClass) -> Bool { true }
  open class func unregisterClass(_ protocolClass: AnyClass) {}
  open func startLoading() {}
  open func stopLoading() {}
}

public final class CFRunLoop {}
public struct CFRunLoopMode: Sendable {
  public static let commonModes = CFRunLoopMode(rawValue: "")
  public static let defaultMode = CFRunLoopMode(rawValue: "")
  public let rawValue: String
}
public func CFRunLoopGetCurrent() -> CFRunLoop! { nil }
public func CFRunLoopPerformBlock(_ loop: CFRunLoop!, _ mode: Any!, _ block: (() -> Void)!) {}
public func CFRunLoopWakeUp(_ loop: CFRunLoop!) {}

public struct Selector {}
public typealias Method = OpaquePointer
public typealias IMP = OpaquePointer
public func sel_registerName(_ str: UnsafePointer<CChar>) -> Selector { fatalError() }
public func class_getClassMethod(_ cls: AnyClass?, _ name: Selector) -> Method? { nil }
public func method_getImplementation(_ m: Method) -> IMP { fatalError() }
@discardableResult public func method_setImplementation(_ m: Method, _ imp: IMP) -> IMP { fatalError() }
