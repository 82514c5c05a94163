import Foundation
import WebGroundwork

/// Why a sync, a photo or a request failed.
///
/// ```swift
/// let note = error.reason == .offline ? "You are offline." : error.message
/// ```
public struct BreedError: Error, Sendable, Hashable, LocalizedError, CustomStringConvertible {
  /// The kind of an error. The raw value is the name in the command's JSON.
  public enum Code: String, Sendable {
    /// The server or the file could not be reached, or the reply was interrupted.
    case transport
    /// The answer took too long.
    case timeout
    /// The server answered with a status other than success.
    case httpStatus = "http_status"
    /// The reply is not a usable feed, or not the JSON that the app asked for.
    case malformedFeed = "malformed_feed"
    /// The feed or the photo exceeds a limit.
    case tooLarge = "too_large"
    /// The cache or the favourites could not be read or written.
    case storage
    /// The breed has no photo, or its link does not lead to an image.
    case noPhoto = "no_photo"
  }

  /// A change that would let a rejected feed load. The command line turns it into a suggested flag. The message cannot
  /// name a flag, since apps show it too.
  package enum Remedy: Sendable, Hashable {
    /// Set the path to the records. The value is the suggested path, if one was found.
    case records(String?)
    case nameField
    case paging
    case reload
  }

  /// Holds any error, and leaves it out of comparisons, since errors need not be comparable.
  private struct Cause: Hashable {
    let error: (any Error)?

    static func == (lhs: Cause, rhs: Cause) -> Bool { true }

    func hash(into hasher: inout Hasher) {}
  }

  /// The kind of error.
  public let code: Code
  /// The cause, for an app that writes its own error text.
  public let reason: Reason
  /// The cause in English. It holds no key, password or control character. Its wording may change in any release.
  public private(set) var message: String
  /// The HTTP status, where a server sent one.
  public let httpStatus: Int?
  /// Whether trying again later may help.
  public let isRetryable: Bool
  /// How long to wait before retrying, according to the server or the back-off.
  public package(set) var retryAfter: Duration?
  /// The body of the server's refusal: at most 64 KiB, with the request's credentials removed.
  public package(set) var body: Data?
  package private(set) var remedy: Remedy?
  /// Whether the app's authorization failed, so that the request itself got no final answer.
  package var isOfAuthorization: Bool = false
  /// Whether the reply shows that the login has ended, whatever its status.
  package var isOfEndedLogin: Bool = false
  private var cause: Cause = Cause(error: nil)

  /// What the app's own code threw: its authorization, its client, or the decoding of its JSON.
  public var underlyingError: (any Error)? { cause.error }

  /// Creates an error, as for a preview or from an `APIClient` of your own. By default its reason follows from the code
  /// and the status.
  public init(
    code: Code, reason: Reason? = nil, message: String, httpStatus: Int? = nil, isRetryable: Bool = false,
    retryAfter: Duration? = nil
  ) {
    self.code = code
    self.reason = reason ?? Reason(code: code, httpStatus: httpStatus)
    self.message = message.printable
    self.httpStatus = httpStatus
    self.isRetryable = isRetryable
    self.retryAfter = retryAfter
  }

  /// Creates an error with the code that goes with `reason`.
  package init(_ reason: Reason, _ message: String, isRetryable: Bool = false) {
    self.init(code: reason.code, reason: reason, message: message, isRetryable: isRetryable)
  }

  /// The same text as ``message``.
  public var description: String { message }

  /// The same text as ``message``.
  public var errorDescription: String? { message }

  package func reworded(_ reword: (String) -> String) -> BreedError {
    var copy = self
    copy.message = reword(message).printable
    return copy
  }

  package func suggesting(_ remedy: Remedy) -> BreedError {
    var copy = self
    copy.remedy = remedy
    return copy
  }

  package func caused(by error: any Error) -> BreedError {
    var copy = self
    copy.cause = Cause(error: error)
    return copy
  }
}
