import WebGroundwork

extension Stubs.RecordCollection {
  /// What a request's path names.
  enum Target {
    case list
    case record(id: String)
    case file(folder: String)
  }

  /// Returns nil for a path that is not the collection's, such as a list below one of its records.
  func target(of request: Stubs.Request) -> Target? {
    let path = request.address.segments.filter { !$0.isEmpty }
    guard path.starts(with: segments) else { return nil }
    let rest = Array(path.dropFirst(segments.count))
    if rest.count == 3, rest[0] == "files" { return .file(folder: rest[1]) }
    return rest.count > 1 ? nil : rest.first.map(Target.record) ?? .list
  }

  func answer(_ request: Stubs.Request) -> Stubs.Reply {
    guard let target = target(of: request) else { return Self.notFound }
    guard !["GET", "HEAD"].contains(request.method) else { return read(target, for: request) }
    let reply: Stubs.Reply =
      switch (request.method, target) {
      case ("POST", .list): write(request, id: nil)
      case ("PATCH", .record(let id)), ("PUT", .record(let id)): write(request, id: id)
      case ("DELETE", .record(let id)): state.update { $0.table.remove(id) } ? .status(204) : Self.notFound
      default: Self.refusal(405, "The method \(request.method) is not allowed here.")
      }
    let isLost = state.update { state in
      defer { state.losesNextReply = false }
      return state.losesNextReply
    }
    return isLost ? .error(.networkConnectionLost) : reply
  }

  private func read(_ target: Target, for request: Stubs.Request) -> Stubs.Reply {
    let reply: Stubs.Reply? = state.read { state in
      switch target {
      case .list: page(of: state.table, for: request)
      case .record(let id): state.table[id].map { Self.reply($0) }
      case .file(let folder):
        state.files[folder].map { .data($0, contentType: ContentType.forExtension(request.url.pathExtension)) }
      }
    }
    return reply ?? Self.notFound
  }

  /// The paging is in headers, so that the body decodes as an array. The total tells a client where the list ends.
  private func page(of table: RecordTable, for request: Stubs.Request) -> Stubs.Reply {
    var query = request.query
    let number = pageSize == nil ? 1 : max(query.removeValue(forKey: "page").flatMap { Int($0) } ?? 1, 1)
    let ids = table.ids(matching: query)
    let size = min(pageSize ?? .max, ids.count)
    let rest = ids.dropFirst(min(number - 1, ids.count) * size)
    var headers = ["X-Total-Count": String(ids.count)]
    if rest.count > size {
      headers["Link"] = #"<\#(request.url.settingQuery("page", to: String(number + 1)).absoluteString)>; rel="next""#
    }
    return .data(JSON.list(table.records(withIDs: rest.prefix(size))).data, contentType: "application/json")
      .headers(headers)
  }

  private func write(_ request: Stubs.Request, id: String?) -> Stubs.Reply {
    guard let (fields, files) = content(of: request) else {
      return Self.refusal(400, "The body is neither a JSON object nor a form.")
    }
    let replaces = request.method == "PUT"
    let (old, validate) = state.read { state in (id.map { state.table[$0] } ?? [:], state.validate) }
    guard let old else { return Self.notFound }
    // The test's closure runs outside the lock, since it may read the collection.
    let errors = validate(Fields(record: RecordTable.applying(fields, to: old, replacing: replaces)))
    guard errors.isEmpty else { return .json(encoding: errors, status: 422) }
    return state.update { state in
      state.files.merge(files) { _, new in new }
      if let id {
        return state.table.update(id, with: fields, replacing: replaces).map { Self.reply($0) } ?? Self.notFound
      }
      guard let id = state.table.insert(fields), let record = state.table[id] else {
        return Self.refusal(409, "A record with this id exists.")
      }
      return Self.reply(record, status: 201).headers(["Location": link(to: [id], for: request)])
    }
  }

  /// The fields of a write. Each file of a multipart form becomes a link, and its bytes are returned by that link's
  /// folder.
  private func content(of request: Stubs.Request) -> (fields: RecordTable.Record, files: [String: Data])? {
    let body = request.content
    if body.kind == .json { return (try? JSON(parsing: body.data))?.object.map { ($0, [:]) } }
    var fields: RecordTable.Record = [:]
    var files: [String: Data] = [:]
    for field in body.formFields {
      fields[field.name] = state.read { $0.table.value(of: field.value ?? "", for: field.name) }
    }
    for part in body.multipartFields {
      guard let name = part.fileName, !name.isEmpty else { continue }
      let bytes = Data(body.data[part.range])
      let folder = String(Digest.of(bytes), radix: 16)
      files[folder] = bytes
      fields[part.name] = .text(link(to: ["files", folder, name], for: request))
    }
    return fields.isEmpty ? nil : (fields, files)
  }

  private func link(to rest: [String], for request: Stubs.Request) -> String {
    let path = (segments + rest).map { $0.addingPercentEncoding(withAllowedCharacters: .unreserved) ?? "" }
    return "\(request.address.scheme)://\(request.url.serverName ?? "")\(Address.path(of: path))"
  }

  private static var notFound: Stubs.Reply { refusal(404, "Not found.") }

  private static func refusal(_ status: Int, _ detail: String) -> Stubs.Reply {
    reply(["detail": .text(detail)], status: status)
  }

  private static func reply(_ object: RecordTable.Record, status: Int = 200) -> Stubs.Reply {
    .data(JSON.object(object).data, contentType: "application/json", status: status)
  }
}
