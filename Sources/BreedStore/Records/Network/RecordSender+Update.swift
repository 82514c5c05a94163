import WebGroundwork

/// An update and a delete, both of which go to the record's own URL.
extension RecordSender {
  /// What the store has of the record.
  private struct Stored: Sendable {
    let segment: String
    let serverID: JSON?
    let settlesAt: Date?
    var kind: RecordTables.Kind
    /// The copy of the change's own list comes first.
    let copies: [RecordFields]
    let readAt: Date?
    /// Whether it is so new that a read may still lack it, which then does not show that it is gone.
    let mayBeUnlisted: Bool

    /// The ids by which a reply is known to be this record. A record such as `me` may have none.
    var ids: [String] { serverID == nil ? [] : [segment, serverID?.scalarText ?? segment] }
  }

  /// How often one attempt learns something from a refusal, and tries again.
  private static let tryLimit: Int = 5

  func update() async throws -> Finish {
    guard var stored = try await stored() else { throw deletedOnServer }
    if let wait = stored.settlesAt?.timeIntervalSince(now), !change.mayHaveArrived,
      wait > 0, wait <= RecordRules.longSettlingTime
    {
      throw Self.waiting("The server may still be working on an earlier change to the record.", for: wait)
    }
    // Files follow the other fields, since a form cannot express all that JSON can.
    let files = change.edits.filter { change.uploads[$0.key] != nil }
    let sendsFiles = !files.isEmpty && (files == change.edits || change.sendsFilesFirst == true)
    let edits = sendsFiles ? files : change.edits.filter { !files.contains($0) }
    let checksConflicts = change.list.conventions.conflicts == .ask && edits.contains { $0.base != nil }
    let isFresh = !change.mayHaveArrived && now.isWithin(RecordRules.freshTime, after: stored.readAt)
    var needsRead = checksConflicts && !(isFresh && RecordRules.needsNoRead(edits, copies: stored.copies))
    // With nothing to compare, a read can still show that the server has given the id to another record.
    if change.list.conventions.conflicts == .ask, !isFresh, stored.copies.first.flatMap(CopyRules.creation) != nil {
      needsRead = true
    }
    let triedPatch = !stored.kind.needsPut
    for _ in 0..<Self.tryLimit {
      let usesPut = change.list.conventions.updates == .put || stored.kind.needsPut
      var (server, etag, needed) = (stored.copies.first, String?.none, edits)
      if needsRead || usesPut || stored.kind.needsETag {
        let replacesObjects = edits.contains { $0.path.count > 1 || $0.value.list != nil }
        switch try await readRecord(stored.segment, needsWhole: usesPut || stored.kind.needsETag || replacesObjects) {
        case .found(let fields, _, let tag): (server, etag) = (fields, tag)
        // The server may have given its id to the record of a create, which the reads do not show yet.
        case .absent: if !stored.mayBeUnlisted, try await hasCreateInDoubt() { throw deletedOnServer }
        case .unknown: break
        }
        // The read may have shown that another record has its id now.
        guard try await self.stored() != nil else { throw deletedOnServer }
      }
      if checksConflicts, let server {
        switch RecordRules.verdict(on: edits, against: server, mayHaveArrived: change.mayHaveArrived) {
        case .conflict(let names): throw conflict(in: names, with: server)
        case .send(let rest): needed = rest
        }
      }
      guard !needed.isEmpty else {
        return finishUpdate(stored, saved: edits, record: server.map(endpoint.hidingCredentials))
      }
      // An earlier attempt has had no effect, and can have none now. So the person's later edits may be merged into it.
      if let settlesAt, settlesAt <= now, needsRead || sendsFiles, needed == edits, try await hasLaterChanges() {
        return finish { transaction, queued, _ in
          var queued = queued
          guard queued.change.state == .patched(settlesAt: settlesAt) else { return }
          queued.change.state = .unsent
          // Nothing shows whether a file has arrived, so an edit that removes it again is still sent.
          for index in queued.change.edits.indices where sendsFiles && files.contains(queued.change.edits[index]) {
            queued.change.edits[index].original = FieldEdit.unknownOriginal
          }
          try transaction.save(queued)
        }
      }
      var body = RecordEndpoint.Body(fields: endpoint.fields(for: needed, of: change, over: server, usesPut: usesPut))
      if sendsFiles { body.files = try await loadFiles() }
      do {
        let before = server ?? [:]
        let (record, unsaved) = try await upload(body) { [stored, needed, etag] body in
          try await send(
            needed, as: body, to: stored, over: before, usesPut: usesPut, etag: stored.kind.needsETag ? etag : nil)
        }
        if unsaved.isEmpty { await cachePhotos(body.files, of: record?.fields) }
        return finishUpdate(
          stored, saved: edits.filter { !unsaved.contains($0) }, record: record?.fields, theirs: record?.theirs ?? [],
          error: unsaved.isEmpty ? nil : notSaved(unsaved), sentFiles: sendsFiles)
      } catch let error as BreedError where error.httpStatus == 405 && !usesPut && triedPatch && usesPatch {
        stored.kind.needsPut = true
      } catch let error as BreedError
        where asksForETag(error, sent: stored.kind.needsETag ? etag : nil, kind: stored.kind)
      {
        (stored.kind.needsETag, needsRead) = (true, true)
      }
    }
    throw keepsChanging
  }

  func delete() async throws -> Finish {
    let done = finish { try $0.finishDelete($1, storesValues: $2) }
    guard var stored = try await stored() else { return done }
    for _ in 0..<Self.tryLimit {
      var (etag, before, wasJustThere) = (String?.none, stored.copies.first ?? change.value, false)
      if change.mayHaveArrived || stored.kind.needsETag {
        switch try await readRecord(stored.segment) {
        case .absent where !stored.mayBeUnlisted: return done
        case .absent, .unknown: break
        case .found(let fields, let isAtOwnURL, let tag):
          if case .deleted(let old) = change.state, !RecordRules.isUnchanged(fields, since: old) {
            throw BreedError(
              .unconfirmed,
              "The delete may have arrived, and a record with its id has other values. Retry to delete that one.")
          }
          (etag, before, wasJustThere) = (tag, endpoint.hidingCredentials(in: fields), isAtOwnURL)
        }
      }
      do {
        let request = try endpoint.delete(stored.segment, etag: stored.kind.needsETag ? etag : nil)
        _ = try await write(request, known: before, ids: stored.ids) {
          [before] _, change in
          change.state = .deleted(before: before)
        }
        return finish { [kind = stored.kind] in
          try $0.remember(kind)
          try $0.finishDelete($1, storesValues: $2)
        }
      } catch let error as BreedError
        where asksForETag(error, sent: stored.kind.needsETag ? etag : nil, kind: stored.kind)
      {
        stored.kind.needsETag = true
      } catch let error as BreedError where error.isRefusal && [400, 404, 410].contains(error.httpStatus) {
        // After an attempt that may have arrived, a record that was just there came from a replica that lags.
        if change.mayHaveArrived, wasJustThere, error.reason == .notFound { return done }
        // Some servers refuse a delete in this way, and some answer 400 for a record that they do not have.
        switch try await change.list.segment == nil ? findInList() : readRecord(stored.segment) {
        case .absent?: return done
        case nil where error.reason == .notFound: return done
        default: throw error
        }
      }
    }
    throw keepsChanging
  }

  // MARK: The steps of an update

  /// The server's record after an update, and the edits whose fields another device has changed again since.
  private typealias Saved = (fields: RecordFields, theirs: [FieldEdit])

  /// Sends an update once. Returns the record if the server has given it, and the edits that it has not saved.
  private func send(
    _ edits: [FieldEdit], as body: RecordEndpoint.Body, to stored: Stored, over before: RecordFields, usesPut: Bool,
    etag: String?
  ) async throws -> (Saved?, unsaved: [FieldEdit]) {
    let request = try endpoint.update(stored.segment, body: body, usesPut: usesPut, etag: etag)
    let known = (before.isEmpty ? change.value : before).applying(edits)
    let newID = change.list.id(of: known)?.scalarText
    let reply: WriteReply
    do {
      reply = try await write(
        request, known: known, ids: stored.ids.isEmpty ? [] : stored.ids + [newID ?? stored.segment]
      ) {
        $1.state = .patched(settlesAt: $0.now + RecordRules.longSettlingTime)
      }
    } catch {
      let date = max(now + RecordRules.settlingTime(after: error), settlesAt ?? .distantPast)
      attempt.correction = attempt.correction ?? changing { _, change in change.state = .patched(settlesAt: date) }
      throw error
    }
    guard let record = reply.record else {
      // The next edit has to know what the server has made of this one.
      guard change.list.conventions.conflicts == .ask || !body.files.isEmpty,
        edits.contains(where: \.value.mayBeNormalised),
        let read = try? await readAtOwnURL(stored.segment)?.fields,
        RecordRules.unsaved(edits, in: read, before: before).isEmpty
      else { return (nil, []) }
      let theirs = body.files.isEmpty ? edits.filter { $0.value(in: read).map($0.value.resembles) == false } : []
      return ((endpoint.hidingCredentials(in: read), theirs), [])
    }
    // Some servers answer with the record as it was before the write. A read may lag too, so an edit counts as saved if
    // either shows it.
    let doubtful = RecordRules.unsaved(edits, in: record, before: before)
    guard !doubtful.isEmpty, case .found(let fields, _, _) = try await readRecord(stored.segment),
      case let unsaved = RecordRules.unsaved(doubtful, in: fields, before: before), unsaved != doubtful
    else { return ((record, []), doubtful) }
    let read = endpoint.hidingCredentials(in: fields)
    let theirs = body.files.isEmpty ? edits.filter { $0.value(in: read).map($0.value.resembles) == false } : []
    return ((read, theirs), unsaved)
  }

  /// PHP reads no multipart body but a POST's, so an upload that has no effect is sent once more in that way.
  private func upload(
    _ body: RecordEndpoint.Body, by send: (RecordEndpoint.Body) async throws -> (Saved?, unsaved: [FieldEdit])
  ) async throws -> (Saved?, unsaved: [FieldEdit]) {
    guard !body.files.isEmpty else { return try await send(body) }
    let first: Result<(Saved?, unsaved: [FieldEdit]), BreedError>
    do {
      let result = try await send(body)
      guard !result.unsaved.isEmpty else { return result }
      first = .success(result)
    } catch let error as BreedError where error.isRefusal && [400, 422].contains(error.httpStatus) {
      first = .failure(error)
    }
    var body = body
    body.spoofsMethod = true
    do {
      let second = try await send(body)
      return second.unsaved.isEmpty ? second : try first.get()
    } catch let error as BreedError where error.isRefusal {
      return try first.get()
    }
  }

  private func finishUpdate(
    _ stored: Stored, saved: [FieldEdit], record: RecordFields?, theirs: [FieldEdit] = [], error: BreedError? = nil,
    sentFiles: Bool = false
  ) -> Finish {
    finish { [settlesAt] transaction, queued, isSignedIn in
      var queued = queued
      // A field that the server drops must not cost the files, so it fails only after those have been sent.
      let sendsFilesFirst = error != nil && !sentFiles && !queued.change.uploads.isEmpty
      (queued.action.error, queued.change.sendsFilesFirst) = sendsFilesFirst ? (nil, true) : (error, nil)
      try transaction.remember(stored.kind)
      if let settlesAt, var identity = try transaction.tables.identity(of: queued.change.row) {
        identity.settlesAt = settlesAt
        try transaction.tables.save(identity)
      }
      try transaction.finishUpdate(queued, saved: saved, reply: record, theirs: theirs, storesValues: isSignedIn)
    }
  }

  /// Until when an earlier attempt at this update can still take effect.
  private var settlesAt: Date? { if case .patched(let date) = change.state { date } else { nil } }

  private func hasCreateInDoubt() async throws -> Bool {
    try await store.read { [kind = change.list.kind] in
      try $0.createsInDoubt().contains { $0.change.list.kind == kind }
    } == true
  }

  private var deletedOnServer: BreedError {
    BreedError(code: .httpStatus, reason: .notFound, message: "The record has been deleted on the server.")
  }

  private var usesPatch: Bool { change.list.conventions.updates != .putChangedFields }

  private func conflict(in names: [String], with server: RecordFields) -> BreedError {
    let server = endpoint.hidingCredentials(in: server)
    attempt.correction = changing { _, change in change.state = .conflict(server: server) }
    return BreedError(.conflict, "Another device has changed \(Self.quoted(names)) since this edit was made.")
  }

  private func notSaved(_ edits: [FieldEdit]) -> BreedError {
    BreedError(.notSaved, "The server accepted the change, but did not save \(Self.quoted(edits.map(\.name))).")
  }

  private static func quoted(_ names: [String]) -> String {
    names.prefix(10).map { "\"\($0.excerpt())\"" }.joined(separator: ", ")
  }

  // MARK: Shared by both

  /// Nil if the record is gone.
  private func stored() async throws -> Stored? {
    let found = try await store.read { [change] transaction -> Stored? in
      let tables = transaction.tables
      guard let identity = try tables.identity(of: change.row), let segment = identity.segment,
        let kind = try tables.kind(at: change.list.kind)
      else { return nil }
      let (home, copies) = (try tables.list(at: change.list)?.id, try tables.copies(of: change.row))
      let ordered = copies.filter { $0.list == home } + copies.filter { $0.list != home }
      let write = try tables.write(kind: kind.id, segment: segment)
      return Stored(
        segment: segment, serverID: identity.serverID, settlesAt: identity.settlesAt, kind: kind,
        copies: try ordered.map { try RecordFields(parsing: $0.json) }, readAt: ordered.first?.readAt,
        mayBeUnlisted: write?.effect.isCreate == true && write?.mayBeLagged(at: transaction.now) == true)
    }
    return found ?? nil
  }

  /// A 428 asks for an `If-Match`, and a 412 says that the one that was sent is old.
  private func asksForETag(_ error: BreedError, sent etag: String?, kind: RecordTables.Kind) -> Bool {
    (error.httpStatus == 428 && !kind.needsETag) || (error.httpStatus == 412 && etag != nil)
  }

  private var keepsChanging: BreedError {
    BreedError(
      code: .httpStatus, reason: .serverError, message: "The record changed each time between its read and the write.",
      httpStatus: 412, isRetryable: true)
  }
}

extension RecordTransaction {
  /// Keeps what a write that has succeeded has shown of its kind of record.
  fileprivate func remember(_ learned: RecordTables.Kind) throws {
    guard learned.needsPut || learned.needsETag else { return }
    try tables.save(learned)
  }
}
