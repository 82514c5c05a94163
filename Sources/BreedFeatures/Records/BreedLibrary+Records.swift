@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary {
  /// How much of a list of records is read.
  public enum Loading: Sendable {
    /// Every page, so that the whole list is there offline.
    case whole
    /// The first page, and another for each `loadMore()`.
    case onDemand
  }

  /// The changes to records that the server has not accepted yet, oldest first, whether or not their lists are open.
  public var changes: [UnsentChange] { recordQueue.changes }

  /// Returns the model of a list of records that the person can change. The same arguments give the same model.
  ///
  /// A create is a POST to `path`. An update is a PATCH, and a delete is a DELETE, of `itemPath/ID`. A row's id in the
  /// path or the query names its record, also one that has not been sent yet.
  ///
  /// ```swift
  /// let notes = library.records(of: Note.self, at: "cats/\(cat.id)/notes/", itemPath: "notes/")
  /// try notes.create(Note(text: "Shy"))
  /// ```
  /// - Parameters:
  ///   - type: What to decode each record into. It need not have the record's id.
  ///   - path: The list's link, which is resolved against the backend's URL.
  ///   - query: Items to add to it when the list is read.
  ///   - itemPath: The link below which each record has its own; by default `path`. A last slash is repeated after the
  ///     id.
  ///   - itemsAt: The keys that lead to the records, joined by dots, if the envelope has several lists.
  ///   - paging: How to ask for the next page, if the server gives neither a link nor a count.
  ///   - idKey: The key of a record's id, which is a number or a text.
  ///   - maxAge: How long the list is fresh after it was read. By default each `run()` reads the first page, and the
  ///     later ones are fresh for five minutes.
  ///   - loading: Whether every page is read, or only those that are asked for.
  ///   - conventions: By default, those of the repository's options.
  /// - Returns: A model that sends nothing until it or the library is run.
  public func records<Item: Codable & Sendable>(
    of type: Item.Type, at path: BreedRepository.Path, query: [String: String] = [:],
    itemPath: BreedRepository.Path? = nil, itemsAt: String? = nil, paging: BreedFeed.Format.Paging? = nil,
    idKey: String = "id", maxAge: Duration? = nil, loading: Loading = .whole,
    conventions: BreedRepository.Conventions? = nil
  ) -> Records<Item> {
    let request = JSONRequest(
      repository: repository, path: path, query: query, maxAge: maxAge, itemsAt: itemsAt, paging: paging)
    let key: [AnyHashable] = [request.key(for: Records<Item>.self), itemPath, idKey, loading, conventions]
    return registry.model(for: key) {
      let address = Result { () throws(BreedError) in
        try repository.address(
          ofListAt: path, query: query, itemPath: itemPath, itemsAt: itemsAt, paging: paging, idKey: idKey,
          isOnDemand: loading == .onDemand, conventions: conventions)
      }
      return Records(RecordList(at: address, maxAge: maxAge, repository: repository, queue: recordQueue))
    }
  }

  /// Returns the model of one record that the person can change. The same arguments give the same model.
  ///
  /// ```swift
  /// let cat = library.record(of: Cat.self, at: "cats/\(id)/")
  /// try cat.update { $0.name = "Thomas" }
  /// ```
  /// - Parameters:
  ///   - type: What to decode the record into.
  ///   - path: The record's link. It ends with the server's id, a row's id, or a name such as `me`.
  ///   - query: Items to add to it when the record is read or written.
  ///   - idKey: The key of the record's id.
  ///   - maxAge: How long the record is fresh after it was read. By default each `run()` reads it.
  ///   - conventions: By default, those of the repository's options.
  /// - Returns: A model that sends nothing until it or the library is run.
  public func record<Content: Codable & Sendable>(
    of type: Content.Type, at path: BreedRepository.Path, query: [String: String] = [:], idKey: String = "id",
    maxAge: Duration? = nil, conventions: BreedRepository.Conventions? = nil
  ) -> Record<Content> {
    let request = JSONRequest(repository: repository, path: path, query: query, maxAge: maxAge)
    let key: [AnyHashable] = [request.key(for: Record<Content>.self), idKey, conventions]
    return registry.model(for: key) {
      let address = Result { () throws(BreedError) in
        try repository.address(ofRecordAt: path, query: query, idKey: idKey, conventions: conventions)
      }
      return Record(RecordList(at: address, maxAge: maxAge, repository: repository, queue: recordQueue))
    }
  }

  /// Sends a failed change again. It does nothing for one with no error.
  /// - Throws: A `BreedError` if the store cannot be written.
  public func retry(_ change: UnsentChange) throws {
    try recordQueue.runner.edit { try repository.records.retry(change) }
  }

  /// Gives up a change, and the later ones of its record.
  /// - Throws: A `BreedError` if the store cannot be written, or if the change may have arrived and has not failed yet.
  ///   Such a change can still be discarded between attempts once other changes are being sent ahead of it.
  public func discard(_ change: UnsentChange) throws {
    try recordQueue.runner.edit { try repository.records.discard(change) }
  }
}
