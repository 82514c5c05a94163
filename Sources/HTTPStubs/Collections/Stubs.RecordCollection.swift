import WebGroundwork

extension Stubs {
  /// Adds a small REST backend for one kind of record, which remembers what is written to it.
  ///
  /// ```swift
  /// let server = stubs.collection(at: "/notes", [Note(text: "Shy")], pageSize: 20)
  /// ```
  /// It answers GET and POST at `path`, and GET, PATCH, PUT and DELETE at `path/ID`, with or without a last slash. It
  /// is an optional stub, so a later one overrides it, and ``verify()`` lets it go unused. A list is a bare array, with
  /// its total in `X-Total-Count` and its next page in `Link`.
  /// - Parameters:
  ///   - path: The whole path of the list, on any host.
  ///   - records: What it starts with. A record with no `id` of its own gets one, counted from 1.
  ///   - pageSize: How many records a page has; by default, all of them.
  ///   - encoder: Writes the records that the test gives. By default keys are in snake_case, and dates in ISO 8601.
  /// - Returns: The backend, for a test to read and to change.
  @discardableResult
  public func collection(
    at path: String, _ records: [any Encodable] = [], pageSize: Int? = nil, encoder: JSONEncoder? = nil
  ) -> RecordCollection {
    let collection = RecordCollection(path: path, pageSize: pageSize, encoder: encoder) { [weak table] in
      table?.report($0)
    }
    for record in records { collection.insert(record) }
    on(.where("the collection \(path)") { collection.target(of: $0) != nil }).optional().reply {
      collection.answer($0)
    }
    return collection
  }

  /// The records behind ``Stubs/collection(at:_:pageSize:encoder:)``.
  ///
  /// Its methods stand for another device or the server itself, so they send no request and are not validated. One that
  /// cannot be carried out, such as an update of an unknown id, is reported by ``Stubs/verify()``.
  public final class RecordCollection: Sendable {
    /// A record as a write would leave it.
    public struct Fields: Sendable {
      let record: RecordTable.Record

      /// A field's value as text, whatever the case and the underscores of its key. It is nil if absent or `null`.
      public subscript(key: String) -> String? {
        record[anySpellingOf: key]?.plainText
      }
    }

    struct State {
      var table: RecordTable = RecordTable()
      /// The uploaded files, by the name of the folder in their links.
      var files: [String: Data] = [:]
      var losesNextReply: Bool = false
      var validate: @Sendable (Fields) -> [String: [String]] = { _ in [:] }
    }

    let segments: [String]
    let pageSize: Int?
    let state: Monitor<State> = Monitor(State())
    private let encoder: JSONEncoder
    private let report: @Sendable (String) -> Void

    init(path: String, pageSize: Int?, encoder: JSONEncoder?, report: @escaping @Sendable (String) -> Void) {
      segments = Address.segments(of: path).filter { !$0.isEmpty }
      self.pageSize = pageSize.map { max($0, 1) }
      self.encoder = encoder ?? Self.standardEncoder
      self.report = { report("The collection \(path) \($0).") }
    }

    /// Returns the records that it holds now, oldest first.
    /// - Parameters:
    ///   - type: Any type that the records decode as, with or without an `id`.
    ///   - decoder: By default a property finds its key in snake_case too, and dates are in ISO 8601.
    /// - Returns: The records.
    /// - Throws: A `DecodingError`.
    public func records<Value: Decodable>(as type: Value.Type, decoder: JSONDecoder? = nil) throws -> [Value] {
      let json = JSON.list(state.read { $0.table.records(withIDs: $0.table.ids[...]) })
      return try decoder?.decode([Value].self, from: json.data) ?? RecordDecoder(json: json).decode([Value].self)
    }

    /// Adds a record at the end, and returns its id. The id is empty if the record could not be added.
    @discardableResult
    public func insert(_ record: some Encodable) -> String {
      guard let fields = encode(record) else { return "" }
      // A property that is nil is not encoded, and is a field all the same.
      let names = Mirror(reflecting: record).children.compactMap(\.label)
      let id = state.update {
        $0.table.fieldNames.formUnion(names)
        return $0.table.insert(fields)
      }
      if id == nil { report("was given two records with the id \(fields["id"]?.plainText ?? "")") }
      return id ?? ""
    }

    /// Sets some fields of a record, and leaves the others. A key may be spelled as its property is, and nil is `null`.
    public func update(id: some LosslessStringConvertible, _ fields: [String: (any Encodable)?]) {
      guard let fields = encode(Changes(fields: fields)) else { return }
      if state.update({ $0.table.update(id.description, with: fields, replacing: false) }) == nil {
        report("has no record \(id) to update")
      }
    }

    /// Removes a record. Its id is not given out again.
    public func remove(id: some LosslessStringConvertible) {
      if !state.update({ $0.table.remove(id.description) }) { report("has no record \(id) to remove") }
    }

    /// Lets the next write have its effect, and then fails it with `networkConnectionLost`.
    public func loseNextReply() {
      state.update { $0.losesNextReply = true }
    }

    /// Refuses a POST, PATCH or PUT with a 422 if `errors` returns any messages, by field, for the record that it would
    /// leave.
    public func validate(_ errors: @escaping @Sendable (Fields) -> [String: [String]]) {
      state.update { $0.validate = errors }
    }

    private func encode(_ value: some Encodable) -> RecordTable.Record? {
      do {
        if let record = try JSON(parsing: encoder.encode(value)).object { return record }
        report("was given a record that is not a JSON object")
      } catch {
        report("was given a record that cannot be encoded: \(JSONFault.explain(encodingError: error))")
      }
      return nil
    }

    private static let standardEncoder: JSONEncoder = {
      let encoder = JSONEncoder()
      encoder.keyEncodingStrategy = .custom { AnyKey($0.last?.stringValue.snakeCased ?? "") }
      encoder.dateEncodingStrategy = .custom { try $0.iso8601.encode(to: $1) }
      return encoder
    }()
  }
}

/// Encodes fields as a type's properties are encoded, so that the encoder's key strategy applies to them.
private struct Changes: Encodable {
  let fields: [String: (any Encodable)?]

  func encode(to encoder: any Encoder) throws {
    var container = encoder.container(keyedBy: AnyKey.self)
    for (key, value) in fields {
      let value: any Encodable = value ?? JSON.null
      try container.encode(value, forKey: AnyKey(key))
    }
  }
}
