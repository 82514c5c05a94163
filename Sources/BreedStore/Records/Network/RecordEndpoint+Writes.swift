import WebGroundwork

/// Builds the requests that create, update and delete a record.
extension RecordEndpoint {
  /// The slowest upload that still meets its deadline, in bytes a second.
  private static let slowestUpload: Int = 20_000

  struct Body: Sendable {
    var fields: RecordFields
    /// If there are any files, the body is sent as multipart.
    var files: [MultipartBody.File] = []
    /// Whether to send it as PHP needs it: as a POST that names its method, and with brackets in the names of a list's
    /// parts.
    var isForPHP: Bool = false
  }

  func create(_ body: Body, key: UUID) throws -> Request {
    // A server refuses a key that it has seen with another body, so each form of a create has a key of its own.
    var bytes = key.uuid
    bytes.15 ^= body.files.isEmpty ? 0 : body.isForPHP ? 2 : 1
    let key = UUID(uuid: bytes)
    return try write("POST", to: address.postLink, body: body, headers: ["Idempotency-Key": "\"\(key)\""], id: key)
  }

  /// How a record of this kind is updated. What a 405 has shown counts before the app's conventions.
  func updates(of kind: RecordTables.Kind) -> BreedRepository.Conventions.Updates {
    kind.needsPut ? .put : conventions.updates
  }

  func update(_ segment: String, body: Body, as updates: BreedRepository.Conventions.Updates, etag: String?) throws
    -> Request
  {
    try write(updates.method, to: address.link(ofRecord: segment), body: body, headers: ["If-Match": etag])
  }

  func delete(_ segment: String, etag: String?) throws -> Request {
    try write("DELETE", to: address.link(ofRecord: segment), body: nil, headers: ["If-Match": etag])
  }

  /// The fields that an update sends. Its edits are laid over the server's own JSON, which keeps what the app does not
  /// know.
  func fields(for edits: [FieldEdit], of change: RecordChange, over server: RecordFields?, usesPut: Bool)
    -> RecordFields
  {
    let edited = Set(edits.map(\.key))
    let own = NestedAttributes.removing(from: change.value.spelled(as: server ?? [:]), of: server ?? [:])
    var whole = own.filter { server == nil || edited.contains($0.key) }.merging(server ?? [:]) { $1 }
    // A relation is sent under the key that the app writes, and not also with its old value under the server's.
    for key in edited.union(own.keys) where server?[key] == nil {
      guard let related = server?.relatedValue(for: key, own: own[key] ?? .null) else { continue }
      whole[key] = related
      if edited.contains(key), let name = key.relationName.flatMap({ whole.key(for: $0) }), own[name] == nil {
        whole[name] = nil
      }
    }
    whole = whole.applying(edits)
    let fields = conventions.updates == .allFields ? own.merging(whole) { $1 } : whole
    // Most servers refuse a link in place of a file. A PUT that sets one link depends on a server that does not.
    let sendsLinks =
      usesPut
      && edits.contains {
        change.fileKeys.contains($0.key) && !$0.value.isEmpty && $0.value.text.flatMap(StoredFile.init(token:)) == nil
      }
    let sent = fields.filter { key, _ in
      guard !edited.contains(key) else { return true }
      guard !change.fileKeys.contains(where: key.isSpelling) else { return sendsLinks && server?[key] != nil }
      return usesPut || (conventions.updates == .allFields && own[key] != nil)
    }
    return Dictionary(sent.quotingLongNumbers(asIn: server ?? [:]).map { (change.wireKeys[$0] ?? $0, $1) }) { $1 }
      .removing(conventions.readOnlyKeys)
  }

  /// Writes with the same `id` and body have the same bytes.
  private func write(_ method: String, to link: String, body: Body?, headers: [String: String?], id: UUID = UUID())
    throws -> Request
  {
    var original = URLRequest(url: try url(link))
    original.httpMethod = body?.isForPHP == true ? "POST" : method
    for (name, value) in headers { original.setValue(value, forHTTPHeaderField: name) }
    if conventions.isPostgREST { original.setValue("return=representation", forHTTPHeaderField: "Prefer") }
    if let body, !body.files.isEmpty {
      let multipart = MultipartBody(
        body.fields, files: body.files, wrapper: conventions.wrapper, method: body.isForPHP ? method : nil, id: id)
      original.httpBody = multipart.data
      original.setValue(multipart.contentType, forHTTPHeaderField: "Content-Type")
    } else if let fields = body?.fields {
      original.httpBody = (conventions.wrapper.map { [$0: JSON.object(fields)] } ?? fields).data
      original.setValue("application/json", forHTTPHeaderField: "Content-Type")
    }
    var request = try repository.request(for: original, retries: false)
    (request.forbiddenMeansSignIn, request.waitsForSignIn) = (conventions.forbiddenMeansSignIn, true)
    request.headers["Accept-Language"] = address.language
    if body?.files.isEmpty == false {
      let limit = repository.options.timeout.bounded + .seconds((original.httpBody?.count ?? 0) / Self.slowestUpload)
      request.deadline = repository.clock.deadline(limit, for: "The reply to the upload")
    }
    return request
  }
}
