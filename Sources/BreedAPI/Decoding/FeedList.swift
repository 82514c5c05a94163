import WebGroundwork

/// Finds the records of a page, and rejects a page that is an error reply.
struct FeedList {
  /// The records. If they came from an object, each one's key is its fallback name.
  private(set) var records: [(value: Breed.Detail, key: String?)] = []
  private(set) var warnings: [String] = []
  /// The error that the reply reports beside its records.
  private(set) var doubt: String?
  let list: JSONNode
  let envelope: Envelope
  /// Whether the list was chosen by a heuristic on its key. It is false for a format's path, a top-level list and
  /// `breeds`.
  let isGuess: Bool
  let keys: FieldKeys

  init(in document: FeedDocument, keys: FieldKeys) throws(BreedError) {
    let root = document.root
    let path = keys.format.records
    if document.isLines { try Self.checkLines(root, path: path) }
    list =
      if let path { try ListFinder.list(at: path, in: root, subject: "feed") } else {
        try Self.usualList(in: root, keys: keys)
      }
    self.keys = keys
    envelope = Envelope(around: list.path, in: root)
    isGuess = path == nil && !list.path.isEmpty && list.path != ["breeds"]
    if let items = list.value.list {
      let mayHoldNames = path != nil || list.key.hasSuffix("breeds")
      let holdsNames = mayHoldNames && !document.isLines && items.allSatisfy { $0.object == nil }
      records = items.map { holdsNames && $0.text != nil ? (Breed.Detail([:]), $0.text) : ($0, nil) }
    } else {
      try readMembers(of: document)
    }
    guard records.count <= FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
    try checkForErrorReply()
    try checkForExceptions()
    if isGuess { try checkForRival() }
  }

  private static func checkLines(_ root: JSONNode, path: String?) throws(BreedError) {
    guard path == nil || path == "." else {
      throw BreedError(.malformedFeed, "The feed is JSON Lines, with one record to a line, so it has no path to them.")
    }
    let last = JSONNode(value: root.value.list?.last ?? .null)
    if !last.children.contains(where: { $0.key.hasSuffix("name") }), let error = Envelope.error(in: last) {
      throw BreedError(.malformedFeed, "The feed's last line is an error, not a breed: \(error.quotation).")
    }
  }

  private static func usualList(in root: JSONNode, keys: FieldKeys) throws(BreedError) -> JSONNode {
    let lists = ListFinder.candidates(in: root, named: "breeds")
    if lists.count == 1 { return lists[0] }
    guard root.value.object != nil else {
      throw BreedError(.malformedFeed, "The feed is a single JSON value, not a list of breeds.")
    }
    guard lists.isEmpty else {
      let names = lists.prefix(10).map { "\"\($0.name)\"" }.joined(separator: ", ")
      throw BreedError(.malformedFeed, "The feed has several lists that could be its breeds: \(names).")
        .suggesting(.records(nil))
    }
    if let error = Envelope.error(in: root) {
      throw BreedError(.malformedFeed, "The reply is an error, not a feed: \(error.quotation); \(root.keysInWords).")
    }
    let cause = root.value["breeds"] == nil ? "The feed has no \"breeds\" list" : "The feed's \"breeds\" is not a list"
    let hint = FeedListHint.place(in: root, keys: keys)
    let advice = hint.map { " Its records seem to be at \"\($0.name)\"." } ?? ""
    throw BreedError(.malformedFeed, "\(cause); \(root.keysInWords).\(advice)")
      .suggesting(.records(hint.map { $0.path.isEmpty ? "." : $0.path.joined(separator: ".") }))
  }

  /// Reads an object whose values are records or lists. It must rule out a table stored by column and a wrapper, which
  /// are also objects of lists.
  private mutating func readMembers(of document: FeedDocument) throws(BreedError) {
    let members = list.children.filter { !$0.value.isNull }
    let holdsRecords = members.allSatisfy { $0.value.object != nil }
    let holdsLists =
      members.allSatisfy { $0.value.list != nil && !ListFinder.isUsual($0, name: "breeds") }
      && !keys.hasName(list.value)
    let isEmptyReply = list.path.isEmpty && members.isEmpty
    guard let object = list.value.object, holdsRecords || holdsLists, !isEmptyReply, Envelope.error(in: list) == nil
    else {
      throw BreedError(
        .malformedFeed, "\"\(list.name)\" is neither a list nor an object of records; \(list.keysInWords).")
    }
    var unread = object
    for key in JSONTree.keys(at: list.path, in: document.json) {
      if let value = unread.removeValue(forKey: key) {
        records.append((value.list == nil ? value : Breed.Detail(["varieties": value]), key))
      } else {
        warnings.append("The key \"\(key.excerpt())\" is repeated, and only one of its records was read.")
      }
    }
  }

  /// A non-empty list that was not guessed is accepted even if the metadata has an error.
  private mutating func checkForErrorReply() throws(BreedError) {
    let error = envelope.wrappers.lazy.compactMap(Envelope.error).first
    guard let sign = error ?? (records.isEmpty ? envelope.errorMessage : nil) else { return }
    guard !isGuess, !records.isEmpty else {
      throw BreedError(.malformedFeed, "The reply is an error, not a feed: \(sign.quotation), beside \"\(list.name)\".")
    }
    warnings.append("The feed may be incomplete: \(sign.quotation).")
    doubt = "it reports an error"
  }

  /// Many servers serialise an exception with its class as `name`, which makes it look like a breed.
  private func checkForExceptions() throws(BreedError) {
    func message(of record: Breed.Detail) -> JSONNode? {
      guard let name = record["name"]?.text, ["Error", "Exception"].contains(where: name.hasSuffix) else { return nil }
      return JSONNode(value: record).child("message")
    }
    guard let first = records.first.flatMap({ message(of: $0.value) }),
      records.allSatisfy({ message(of: $0.value) != nil })
    else { return }
    throw BreedError(.malformedFeed, "The reply is a list of errors, not a feed: \(first.quotation).")
  }
}
