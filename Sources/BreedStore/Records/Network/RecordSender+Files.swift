import WebGroundwork

extension RecordSender {
  /// The files that the change uploads, with their bytes.
  func loadFiles() async throws -> [MultipartBody.File] {
    try await offload { [store, change] _ in
      try change.uploads.sorted { $0.key < $1.key }.map { key, file in
        guard let bytes = try store.bytes(of: file) else {
          throw BreedError(.invalidRequest, "The file \"\(file.name.excerpt())\" is no longer stored.")
        }
        return MultipartBody.File(key: key, name: file.name, bytes: bytes)
      }
    }
  }

  /// Makes the files that were uploaded the cached photos of the server's links.
  func cachePhotos(_ files: [MultipartBody.File], of record: RecordFields?) async {
    for file in files {
      guard let text = record?.value(for: file.key)?.text, let link = repository.link(toFile: text) else { continue }
      // A server may give a link again that another file has had, and a model may still show that one.
      await repository.invalidateReplies(at: link)
      await repository.photos.keep(file.bytes, asPhotoAt: link)
    }
  }

  /// Puts back those of the links that a PUT has left out and the server has cleared.
  /// - Returns: The record as it was read, if that has the links which the reply lacks. That read may lag behind the PUT.
  func restoreCleared(
    _ links: RecordFields, in result: inout UpdateResult, reply: RecordFields?, to stored: Stored, before: RecordFields
  ) async throws -> RecordFields? {
    let after = reply ?? result.record ?? [:]
    let lacking = ResendRules.edits(restoringLinks: links, in: after)
    let isLost = !lacking.isEmpty || !ResendRules.edits(restoringLinks: links, in: result.record ?? after).isEmpty
    // A reply that has the links may be the record from before the write, unless one of its values is new.
    guard isLost || after.hasNoChange(since: before) else { return nil }
    let cleared = lacking.filter { after[$0.key] != nil }
    if !cleared.isEmpty { try await noteCleared(cleared, of: stored) }
    // A reply may be a summary, so only a read shows what to put back, and over what. The write may have changed a slug.
    var moved = stored
    if stored.serverID?.scalarText == stored.segment {
      moved.segment = change.list.id(of: after)?.scalarText ?? stored.segment
    }
    guard let read = try await readRecord(moved.segment, needsWhole: true).record else {
      guard cleared.isEmpty else { throw erased(cleared) }
      return nil
    }
    guard try await restore(links, to: moved, over: read.fields, etag: read.etag) else {
      return reply != nil && isLost ? read.fields : nil
    }
    result.record?.merge(links) { $1 }
    return nil
  }

  /// Sends a PUT that puts back those of the links that the whole `record` lacks. Returns false if it lacks none.
  @discardableResult func restore(_ links: RecordFields, to stored: Stored, over record: RecordFields, etag: String?)
    async throws -> Bool
  {
    let edits = ResendRules.edits(restoringLinks: links, in: record)
    guard !edits.isEmpty else { return false }
    let body = RecordEndpoint.Body(fields: endpoint.fields(for: edits, of: change, over: record, usesPut: true))
    let request = try endpoint.update(
      stored.segment, body: body, as: .put, etag: stored.kind.needsETag ? etag : nil)
    let erased = erased(edits)
    do {
      let reply = try await write(request, known: record.applying(edits), ids: stored.ids) {
        $1.state = .patched(settlesAt: $0.now + RecordTimes.longSettlingTime)
        $1.hasClearedLinks = true
      }
      // The read also brings the stored copies up to date. A reply may be the record from before the write.
      let read = try? await readRecord(stored.segment).record?.fields
      guard edits.allSatisfy({ reply.record?[$0.key]?.isEmpty != true || read?[$0.key]?.isEmpty == false }) else {
        throw erased
      }
      return true
    } catch let refusal as BreedError where refusal.isRefusal {
      throw refusal.httpStatus == 412 ? keepsChanging : erased.caused(by: refusal)
    }
  }

  /// Notes that the reply to this update's PUT has shown these links as cleared, so that a later attempt puts them back.
  private func noteCleared(_ links: [FieldEdit], of stored: Stored) async throws {
    try await attempt.update(
      actionEdit { transaction, change in
        change.hasClearedLinks = true
        // A link may have been empty before a recent upload too. A read that shows it so does not lag now.
        guard var write = try transaction.tables.write(kind: stored.kind.id, segment: stored.segment) else { return }
        for link in links { write.effect.replaced[link.key] = nil }
        try transaction.tables.save(write, kind: stored.kind.id, segment: stored.segment)
      })
  }

  private func erased(_ links: [FieldEdit]) -> BreedError {
    BreedError(
      .notSaved, "The server erased \(links.quotedNames) when it saved the record, and does not take a link back.")
  }

  /// Sends an update. PHP reads a multipart body only in a POST, so an upload that shows no effect is repeated
  /// as a POST that names its method.
  ///
  /// Elsewhere, a POST to a record with a name such as `profile` may replace that record. So it is not sent with a
  /// wrapper, which Rails needs, or if the server gives no key that could show a file.
  func upload(
    _ body: RecordEndpoint.Body, to stored: Stored, over before: RecordFields,
    by send: (RecordEndpoint.Body) async throws -> UpdateResult
  ) async throws -> UpdateResult {
    let isNamed = stored.serverID?.scalarText != stored.segment
    guard !body.files.isEmpty, !isNamed || change.list.conventions.wrapper == nil else { return try await send(body) }
    let first: Result<UpdateResult, BreedError>
    do {
      let result = try await send(body)
      let isShown = body.files.allSatisfy { UpdateRules.hasNewFile(result.record ?? [:], at: $0.key, since: before) }
      let hasKey = body.files.contains { file in before.keys.contains { $0.looseKey.hasPrefix(file.key.looseKey) } }
      guard !result.unsaved.isEmpty || (!isShown && (hasKey || !isNamed)) else { return result }
      first = .success(result)
    } catch let error as BreedError where error.isRefusal && [400, 422].contains(error.httpStatus) {
      first = .failure(error)
    }
    var body = body
    body.isForPHP = true
    do {
      let second = try await send(body)
      return second.unsaved.isEmpty ? second : try first.get()
    } catch let error as BreedError where error.isRefusal {
      // Field errors show that the server has read the POST's body, so they are reported in place of the first result.
      let hasRead = error.httpStatus == 413 || ([400, 422].contains(error.httpStatus) && !error.fieldErrors.isEmpty)
      guard hasRead else { return try first.get() }
      throw error
    }
  }
}
