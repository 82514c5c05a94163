import BreedFeatures

/// An account's hearts and votes: the server's lists, with the pending changes applied.
struct Reactions {
  /// The raw value is the endpoint's path.
  nonisolated enum Kind: String, Codable {
    case heart = "favourites"
    case vote = "votes"
  }

  /// The state that the person wants, and not a toggle, so that performing it twice does no harm.
  nonisolated struct Change: Codable {
    let kind: Kind
    let imageID: String
    /// 1 for a heart, 1 or -1 for a vote, and nil to take either back.
    let value: Int?
  }

  private nonisolated struct Record: Codable {
    var id: Int?
    let imageId: String
    var subId: String?
    let value: Int?
  }

  let outbox: BreedLibrary.Outbox<Change>
  private let hearts: BreedLibrary.Value<[Record]>
  private let votes: BreedLibrary.Value<[Record]>
  private static let maxAge: Duration = .seconds(300)

  init(of account: String, in library: BreedLibrary, folder: URL) throws {
    hearts = library.value([Record].self, at: Kind.heart.rawValue, query: ["sub_id": account], maxAge: Self.maxAge)
    votes = library.value([Record].self, at: Kind.vote.rawValue, query: ["sub_id": account], maxAge: Self.maxAge)
    let name = account.addingPercentEncoding(withAllowedCharacters: .alphanumerics) ?? account
    outbox = try library.outbox(of: Change.self, file: folder.appendingPathComponent("outbox-\(name).json")) { change in
      try await Self.perform(change, as: account, with: library.repository)
    }
  }

  func run() async {
    async let _: Void = hearts.run()
    async let _: Void = votes.run()
    await outbox.run()
  }

  func value(of kind: Kind, for imageID: String) -> Int? {
    if let change = outbox.pending.last(where: { $0.kind == kind && $0.imageID == imageID }) { return change.value }
    return (kind == .heart ? hearts : votes).value?.last { $0.imageId == imageID }.map { $0.value ?? 1 }
  }

  /// Sets the value, or takes it back if it is already set.
  func toggle(_ kind: Kind, _ value: Int = 1, for imageID: String) throws {
    let change = Change(kind: kind, imageID: imageID, value: self.value(of: kind, for: imageID) == value ? nil : value)
    try outbox.add(change, replacing: "\(kind) \(imageID)")
  }

  /// Sends only what differs from the server's list. Any write invalidates that list, even one whose reply was lost.
  private static func perform(_ change: Change, as account: String, with repository: BreedRepository) async throws {
    let path = change.kind.rawValue
    let list = try await repository.fetch([Record].self, at: path, query: ["sub_id": account], maxAge: maxAge)
    if let error = list.error { throw error }
    let records = list.value.filter { $0.imageId == change.imageID }
    let match = records.first { $0.value ?? 1 == change.value }
    for id in records.compactMap(\.id) where id != match?.id { try await repository.send(.delete, "\(path)/\(id)") }
    guard match == nil, let value = change.value else { return }
    do {
      let record = Record(imageId: change.imageID, subId: account, value: change.kind == .vote ? value : nil)
      try await repository.send(.post, path, json: record)
    } catch let error as BreedError where error.body?.starts(with: "DUPLICATE_FAVOURITE".utf8) == true {
      // Another device has added the same heart.
    }
  }
}
