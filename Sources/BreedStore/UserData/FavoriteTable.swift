/// The SQL for favourites. Use it inside a transaction.
struct FavoriteTable {
  private let database: Database

  init(_ database: Database) {
    self.database = database
  }

  /// `schema` may name an attached database.
  func load(from schema: String = "main") throws -> FavoriteList {
    let sql = "SELECT breed, feed, former_ids FROM \(schema).favorite ORDER BY position"
    let favorites = try database.rows(sql) { row in
      try (row.json(0) as Breed?).map { Favorite(breed: $0, feed: row.text(1) ?? "", formerIDs: try row.list(2)) }
    }
    let names = try database.rows("SELECT feed, ids FROM \(schema).feed_names") { ($0.text(0) ?? "", try $0.list(1)) }
    return FavoriteList(favorites: favorites.compactMap { $0 }, feedNames: Dictionary(names) { $1 })
  }

  /// Rewrites every row, since a person has at most a few hundred.
  func save(_ list: FavoriteList) throws {
    try database.execute("DELETE FROM favorite; DELETE FROM feed_names")
    for favorite in list.favorites {
      try database.insert(
        into: "favorite",
        ["breed": .json(favorite.breed), "feed": .text(favorite.feed), "former_ids": .list(favorite.formerIDs)])
    }
    for (feed, ids) in list.feedNames where !list.favorites.isEmpty {
      try database.insert(into: "feed_names", ["feed": .text(feed), "ids": .list(ids)])
    }
  }
}

extension UserStore {
  package func favorites() throws -> FavoriteList { try read { try FavoriteTable($0).load() } ?? .empty }

  /// Changes what the file holds now, since another scene or process may have changed it. Returns the result.
  package func updateFavorites(_ change: (inout FavoriteList) -> Void) throws -> FavoriteList {
    defer { favoriteObservers.notify() }
    return try write { database in
      var list = try FavoriteTable(database).load()
      change(&list)
      try FavoriteTable(database).save(list)
      return list
    }
  }
}
