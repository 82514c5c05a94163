import BreedStore

extension Command {
  private struct Status: Encodable {
    struct Feed: Encodable {
      enum CodingKeys: String, CodingKey {
        case source, count
        case syncedAt = "synced_at"
      }

      let source: String
      let count: Int
      let syncedAt: String
    }

    let directory: String
    let bytes: Int
    let feeds: [Feed]
    let photos: [String: Int]
  }

  static let status: Command = Command(
    name: "status", summary: "Show the cached feeds, and the cache's place and size", examples: ["breeds status --json"]
  ) { context in
    let usage = try await context.cache.usage()
    let console = context.console
    guard !context.wantsJSON else {
      let feeds = usage.feeds.map {
        Status.Feed(
          source: Source.label(for: $0.source), count: $0.breedCount, syncedAt: $0.syncedAt.formatted(.iso8601))
      }
      let photos = ["count": usage.photoCount, "bytes": usage.photoBytes]
      return try console.print(
        json: Status(directory: context.cacheDirectory.path, bytes: usage.bytesOnDisk, feeds: feeds, photos: photos))
    }
    let photos = usage.photoCount > 0 ? ", with \(Words.count(usage.photoCount, "photo"))" : ""
    let facts = [("Cache", context.cacheDirectory.path), ("Size", Words.size(usage.bytesOnDisk) + photos)]
    let feeds = usage.feeds.enumerated().map { index, feed in
      let details = "\(Words.count(feed.breedCount, "breed")), synced \(context.age(of: feed.syncedAt))"
      return (index == 0 ? "Current" : "Also", "\(Source.label(for: feed.source)): \(details)")
    }
    let none = feeds.isEmpty ? [("Feeds", "none yet; run `breeds sync`")] : []
    try console.print(TextLayout.definitions(facts + feeds + none, width: console.width, label: console.style.dim))
  }

  static let clear: Command = Command(
    name: "clear", summary: "Delete the cached feeds and photos, and nothing else", options: [.onlyPhotos],
    examples: ["breeds clear", "breeds clear --photos"]
  ) { context in
    let isOnlyPhotos = context.invocation.has(.onlyPhotos)
    let bytes = isOnlyPhotos ? try await context.cache.removePhotos() : try await context.cache.removeAll()
    guard !context.wantsJSON else { return try context.console.print(json: ["bytes_removed": bytes]) }
    let path = context.cacheDirectory.path
    if isOnlyPhotos {
      try context.console.printWrapped("The cache in \(path) has no photos now, which freed \(Words.size(bytes)).")
    } else {
      try context.console.printWrapped(
        bytes == 0 ? "The cache in \(path) was already empty." : "Cleared \(Words.size(bytes)) from \(path).")
    }
  }
}
