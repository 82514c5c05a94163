extension BreedFeed {
  /// Describes a feed whose shape is not recognised automatically: where its records and fields are, and how it is
  /// paged.
  ///
  /// A path is keys joined by dots. In a field's path, a number picks an item of a list.
  ///
  /// ```swift
  /// BreedFeed.url(url).reading(.init(records: "payload.felines", fields: [.name: "title", .photoURL: "media.large"]))
  /// ```
  public struct Format: Sendable, Hashable {
    /// The path to a list of records, or to an object whose keys are the breeds' names; `.` for the whole document.
    public var records: String?
    /// The path to each field within a record. A field that is not here is found under its usual keys.
    public var fields: [Breed.Field: String]
    /// How to ask for the next page of a feed that gives no link to it.
    public var paging: Paging?

    /// Creates a format; by default, the one that reads the usual shapes.
    public init(records: String? = nil, fields: [Breed.Field: String] = [:], paging: Paging? = nil) {
      self.records = records
      self.fields = fields
      self.paging = paging
    }
  }
}

extension BreedFeed.Format {
  /// A way to ask for the next page.
  ///
  /// ```swift
  /// format.paging = .byCursor("after", from: "offset")
  /// ```
  public struct Paging: Sendable, Hashable {
    package enum Rule: Sendable, Hashable, Codable {
      case number(String)
      case cursor(String, path: String)
      case firstPageOnly
      case offset(String)
    }

    package let rule: Rule

    /// Increments the query item `name` until a page is empty. The first request has no number unless its URL does.
    public static func byNumber(_ name: String) -> Paging { Paging(rule: .number(name)) }

    /// Sets the query item `name` to the number of items received so far, until a page is empty. If the URL has that
    /// item, the count starts from its value.
    public static func byOffset(_ name: String) -> Paging { Paging(rule: .offset(name)) }

    /// Reads one page, even if the server says that there are more.
    public static let firstPageOnly: Paging = Paging(rule: .firstPageOnly)

    /// Sets the query item `name` to the value at `path` in each reply, until a reply has none.
    public static func byCursor(_ name: String, from path: String) -> Paging { Paging(rule: .cursor(name, path: path)) }
  }
}
