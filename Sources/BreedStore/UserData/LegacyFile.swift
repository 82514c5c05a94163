import WebGroundwork

/// The kinds of JSON file that releases 1.2 and 1.3 wrote, and their conversion to the tables of a ``UserStore``.
package enum LegacyFile: Sendable {
  case favorites
  /// Its actions go to this account.
  case outbox(Account)

  private struct Version: Decodable {
    let version: Int
  }

  private struct Favorites: Decodable {
    enum CodingKeys: String, CodingKey {
      case breeds
      case feedNames = "feed_names"
      case formerNames = "former_names"
    }

    let breeds: [Breed]
    let feedNames: [Breed.ID]?
    /// The current id of each renamed favourite, by its former ids.
    let formerNames: [Breed.ID: Breed.ID]?
  }

  private struct Outbox: Decodable {
    struct Entry: Decodable {
      let id: UUID
      let key: String?
      let action: JSON
      let error: StoredError?
    }

    let actions: [Entry]
  }

  func convert(_ json: Data, into database: Database) throws {
    let version = try Self.decode(Version.self, from: json).version
    guard version == 1 else {
      throw UserStoreFile.Unusable(
        reason: .cacheIncompatible, explanation: "it is in format \(version), of another release")
    }
    switch self {
    case .favorites:
      let old = try Self.decode(Favorites.self, from: json)
      let favorites = old.breeds.map { breed in
        Favorite(breed: breed, feed: "", formerIDs: (old.formerNames ?? [:]).filter { $1 == breed.id }.keys.sorted())
      }
      try FavoriteTable(database).save(
        FavoriteList(favorites: favorites, feedNames: old.feedNames.map { ["": $0] } ?? [:]))
    case .outbox(let account):
      let editor = try ActionQueue.Editor(
        ActionTable(database, accountID: account.id, queue: ActionQueue.fileOutboxName))
      for entry in try Self.decode(Outbox.self, from: json).actions {
        var action = QueuedAction(id: entry.id, key: entry.key, body: entry.action.data)
        action.error = entry.error?.breedError
        try editor.append(action)
      }
      try editor.finish()
    }
  }

  private static func decode<Value: Decodable>(_ type: Value.Type, from json: Data) throws -> Value {
    do {
      return try JSONDecoder().decode(type, from: json)
    } catch {
      throw UserStoreFile.Unusable(explanation: "it is damaged (\(JSONFault.explain(error, in: json)))")
    }
  }
}
