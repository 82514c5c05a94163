import WebGroundwork

/// What the reply to a write shows of its record.
struct WriteReply: Sendable, Equatable {
  /// The keys of a reply that only says that the write has succeeded.
  private static let acknowledgementKeys: Set<String> = [
    "id", "message", "msg", "status", "success", "ok", "code", "detail", "result",
  ]

  /// The record, if the reply has it.
  var record: RecordFields?
  /// For a create, the id of the new record.
  var id: JSON?
  /// For a create, whether its status says that the record is a new one.
  let saysCreated: Bool
  /// Whether the reply itself is the record, so that a field such as `status` reports no error.
  private(set) var isBare: Bool = false

  /// - Parameters:
  ///   - json: The body; nil if it is not JSON.
  ///   - status: The reply's status.
  ///   - location: The id in its `Location`, if it has one.
  ///   - address: The list of the record.
  ///   - known: The record's fields as the write should have left them.
  ///   - ids: The ids that the record may have; nil for a create.
  init(_ json: JSON?, status: Int, location: String?, address: RecordAddress, known: RecordFields, ids: [String]?) {
    saysCreated = status != 200
    let objects = Self.objects(in: json)
    // A 202 describes a job, which may have an id of its own.
    guard status != 202 else { return }
    let values = known.filter { !$0.key.isSpelling(of: address.idKey) }
    func equalCount(_ object: RecordFields) -> Int {
      values.count { key, value in !value.isEmpty && object.value(for: key, of: values).map(value.isStored) == true }
    }
    func sharesValue(_ object: RecordFields) -> Bool { equalCount(object) > 0 }
    func isRecord(_ object: RecordFields) -> Bool {
      let id = address.id(of: object)?.scalarText
      guard ids?.isEmpty == true || id.map({ ids?.contains(where: $0.isSameID) ?? true }) == true else {
        // A server may make a new slug from an edited title.
        return id != nil && !address.idKey.isSpelling(of: "id") && equalCount(object) * 2 > values.count { !$1.isEmpty }
          && object["id"] == values["id"]
      }
      let sharedCount = values.keys.count { object.key(for: $0, of: values) != nil }
      let isAcknowledgement = object.keys.allSatisfy(Self.isAcknowledgement)
      return sharesValue(object) || (sharedCount * 2 > values.count && !isAcknowledgement)
    }
    guard let top = objects.first else {
      id = location.map(Self.id)
      return
    }
    // The reply to a create below another record may be that record, with the new one in a list.
    let hasRecordInList =
      ids == nil && top.values.flatMap { $0.list ?? [] }.contains { equalCount($0.object ?? [:]) > equalCount(top) }
    let isInPath = address.path.split(separator: "/").dropFirst(2).contains {
      String($0).isSameID(as: address.id(of: top)?.scalarText)
    }
    let isParent = hasRecordInList || (ids == nil && isInPath && !sharesValue(top))
    isBare = !isParent && isRecord(top)
    // An object beside the record's own values is another record, such as its owner.
    let hasOwnValues = sharesValue(top.filter { !Self.isAcknowledgement(key: $0.key) })
    let wrapped = top.filter {
      values.key(for: $0.key) == nil || $0.value.object?[$0.key] != nil || $0.key == address.conventions.wrapper
    }
    .compactMap(\.value.object).filter(isRecord)
    record = isBare ? top : !hasOwnValues && wrapped.count == 1 ? wrapped[0] : nil
    // Eve adds `_status`, which a property `status` would read if the record had no such field.
    record?["_status"] = nil
    // A server may answer a create with what it was sent, decoded into a type whose id is 0.
    let isEcho = ids == nil && address.id(of: record ?? top)?.isPlaceholderID == true
    if isEcho { record = nil }
    let topID = isParent || isEcho ? nil : address.id(of: top)
    id =
      record.flatMap(address.id) ?? location.map { $0 == topID?.scalarText ? topID ?? Self.id($0) : Self.id($0) }
      ?? topID
  }

  /// The object of a reply, also as the only item of a list, and then the objects in it.
  static func objects(in json: JSON?) -> [RecordFields] {
    guard let top = json?.object ?? (json?.list?.count == 1 ? json?.list?.first?.object : nil) else { return [] }
    return [top] + top.sorted { $0.key < $1.key }.compactMap(\.value.object)
  }

  static func isAcknowledgement(key: String) -> Bool { acknowledgementKeys.contains(key.looseKey) }

  private static func id(_ text: String) -> JSON { Int64(text).map(String.init) == text ? .number(text) : .text(text) }
}

extension RecordEndpoint {
  /// Reads the reply to a write that had a status of success.
  /// - Throws: A `BreedError` for a reply that is no success after all.
  func read(_ reply: Reply, to request: Request, known: RecordFields, ids: [String]?) throws -> WriteReply {
    if let error = reply.webPageError { throw error }
    // A 303 here means that the redirect's target could not be read. That target may be a sign-in page, so the outcome
    // is unknown, as after a lost connection.
    guard reply.status != 303 else {
      throw BreedError.connectionLost(to: request.url.serverName ?? "the server")
    }
    let json = JSON(withinLimits: reply.body)
    if address.conventions.isPostgREST, json == .list([]), ids != nil { throw BreedError.noRow(at: request.url) }
    // After a 303, a list of one item is the list of records, and that item may be any of them.
    let body = json?.list != nil && !reply.redirects.isEmpty ? nil : json
    var found = WriteReply(
      body, status: reply.status, location: reply.status == 201 ? id(inLocation: reply) : nil, address: address,
      known: known, ids: ids)
    if !found.isBare, let error = repository.pipeline.reportedError(in: reply, to: request) { throw error }
    found.record = found.record.map(hidingCredentials)
    return found
  }

  /// A `Location` counts only if it is a record's URL, and not that of the list or of a page about the write.
  private func id(inLocation reply: Reply) -> String? {
    guard let url = reply.header("Location").flatMap({ URL(link: $0, relativeTo: reply.url) }) else { return nil }
    if address.conventions.isPostgREST {
      return url.queryValue(address.idKey).flatMap { $0.hasPrefix("eq.") ? String($0.dropFirst(3)) : nil }
    }
    let segments = url.path(percentEncoded: true).split(separator: "/").suffix(2).map(String.init)
    let parents = [address.itemsPath, address.path].map { $0.split(separator: "/").last?.lowercased() }
    guard segments.count == 2, parents.contains(segments[0].lowercased()) else { return nil }
    return segments[1].removingPercentEncoding.flatMap { [".", ".."].contains($0) ? nil : $0 }
  }
}
