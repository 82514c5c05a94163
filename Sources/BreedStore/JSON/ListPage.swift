import WebGroundwork

/// One page of an app's list. An item that does not decode is left out, and the other items are kept.
package struct ListPage<Item: Decodable & Sendable>: Sendable {
  package let layout: ListLayout
  package private(set) var items: [Item] = []
  /// How many items the page has, with those that were left out.
  package let count: Int
  /// Names the first item that was left out.
  package private(set) var error: BreedError?

  /// `isNew` says that the JSON has just arrived, and has not been checked against the limits.
  init(_ json: Data, at url: URL, itemsAt path: String?, coding: JSONCoding, isNew: Bool) throws(BreedError) {
    if isNew { try JSONScanner(of: json, subject: "reply") }
    do {
      layout = try ListLayout(of: json, itemsAt: path, name: url.lastPathComponent)
    } catch {
      throw error.reworded(coding.credentials.redact)
    }
    let results: [Result<Item, any Error>]
    do {
      results =
        try layout.path.map { path in
          try ListPath.$keys.withValue(path) {
            try coding.decode(Items.self, from: json, learns: coding.isBackend(url)).results
          }
        } ?? []
    } catch {
      let message = "What \(url.serverName ?? "the server") sent is not a list: \(coding.explain(error, in: json))."
      throw BreedError(.malformedFeed, message).caused(by: error)
    }
    count = results.count
    for (index, result) in results.enumerated() {
      switch result {
      case .success(let item): items.append(item)
      case .failure(let failure) where error == nil:
        let cause = failure is DecodingError ? coding.explain(failure, in: json) : "[\(index)] is unreadable"
        error = BreedError(.malformedFeed, "An item of the list was left out: \(cause).").caused(by: failure)
      case .failure: break
      }
    }
  }

  private struct Items: Decodable {
    let results: [Result<Item, any Error>]

    init(from decoder: any Decoder) throws {
      let list = try ListPath.keys.reduce(decoder) {
        try $0.container(keyedBy: AnyKey.self).superDecoder(forKey: AnyKey($1))
      }
      results = try [Attempt](from: list).map(\.result)
    }
  }

  private struct Attempt: Decodable {
    let result: Result<Item, any Error>

    init(from decoder: any Decoder) {
      result = Result { try decoder.singleValueContainer().decode(Item.self) }
    }
  }
}

/// Tells a decoding where the items are. `userInfo` cannot, since the decoder may be the app's, and is shared.
private enum ListPath {
  @TaskLocal static var keys: [String] = []
}

extension BreedRepository {
  package nonisolated func loader<Item>(
    ofPageAt url: URL, itemsAt path: String?, maxAge: Duration?, decoder: JSONDecoder?
  ) -> ReplyLoader<ListPage<Item>> {
    let coding = coding(with: decoder)
    var loader = ReplyLoader<ListPage<Item>>(
      jsonAt: url, maxAge: maxAge, retry: options.retry, variant: "\(decoder == nil) \(path ?? "")", backend: backend,
      downloader: downloader
    ) { json, reply in
      try ListPage(json, at: url, itemsAt: path, coding: coding, isNew: reply != nil)
    }
    loader.resource.keepsLocation = true
    return loader
  }
}
