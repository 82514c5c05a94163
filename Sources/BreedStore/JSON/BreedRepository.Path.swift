import WebGroundwork

extension BreedRepository {
  /// A link to an endpoint, which is resolved against the backend's URL.
  ///
  /// Write it as a literal. Each interpolated value is escaped as one segment, so a person's text cannot lead to
  /// another resource. A value that is empty, `nil`, `.` or `..` makes the request fail as `invalidRequest`.
  ///
  /// ```swift
  /// try await repository.send(.delete, "tags/\(tag)")
  /// ```
  public struct Path: Sendable, Hashable, ExpressibleByStringInterpolation, CustomStringConvertible {
    /// Builds a path from a literal and its values.
    public struct StringInterpolation: StringInterpolationProtocol {
      fileprivate var path: Path = Path(verbatim: "")

      /// Starts an empty path.
      public init(literalCapacity: Int, interpolationCount: Int) {}

      /// Adds text as it is.
      public mutating func appendLiteral(_ literal: String) { path.description += literal }

      /// Adds another path as it is.
      public mutating func appendInterpolation(_ other: Path) {
        path.description += other.description
        path.invalidValue = path.invalidValue ?? other.invalidValue
      }

      /// Adds a value as one segment, or as one value of the query.
      public mutating func appendInterpolation<Value>(_ value: Value?) {
        let text = value.map { "\($0)" }
        let isSegment = !path.description.contains("?")
        if text == nil || (isSegment && ["", ".", ".."].contains(text)) {
          path.invalidValue = text.map { "\"\($0)\"" } ?? "nil"
        }
        path.description += text?.addingPercentEncoding(withAllowedCharacters: .unreserved) ?? ""
      }
    }

    /// The link, with its values escaped.
    public private(set) var description: String
    /// An interpolated value that would name another resource.
    private(set) var invalidValue: String?

    /// Takes a path or a link that the app trusts, as it is.
    public init(verbatim link: String) {
      description = link
    }

    /// Takes a link that the app trusts, such as one that its backend sent.
    public init(verbatim link: URL) {
      description = link.absoluteString
    }

    /// Creates a path from a literal.
    public init(stringLiteral link: String) {
      description = link
    }

    /// Creates a path from a literal with values.
    public init(stringInterpolation: StringInterpolation) {
      self = stringInterpolation.path
    }
  }
}
