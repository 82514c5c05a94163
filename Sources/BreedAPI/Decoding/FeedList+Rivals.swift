import WebGroundwork

extension FeedList {
  private static let breedKeys: [String] = ["breeds", "cats", "felines", "animals", "pets", "dogs"]
  /// The keys of lists that describe a reply, and so hold no breeds.
  private static let describingKeys: Set<String> = ["fields", "columns", "tags", "keywords", "languages", "locales"]
  /// The keys that the entries of a menu have.
  private static let menuKeys: Set<String> = [
    "name", "id", "url", "href", "link", "path", "route", "slug", "icon", "label", "title", "order", "active",
  ]

  /// Throws if the list that was guessed to hold the breeds may be the wrong one: another list is as likely, or the
  /// reply is itself a named record.
  func checkForRival() throws(BreedError) {
    let others = envelope.allValues.filter { !ListFinder.isMetadata($0) }
    let evidence =
      others.first(where: hasRivalRecords).map { "\"\($0.name)\" has named records too" }
      ?? others.first(where: hasRivalNames).map { "\"\($0.name)\" has names too" }
      ?? envelope.wrappers.first { keys.hasName($0.value) }.map {
        "\($0.path.isEmpty ? "the reply" : "\"\($0.name)\"") is itself a named record"
      }
    guard let evidence else { return }
    let state = records.isEmpty ? "is empty, and may be" : "may be"
    throw BreedError(.malformedFeed, "The feed's \"\(list.name)\" \(state) the wrong list: \(evidence).")
      .suggesting(.records(nil))
  }

  /// Whether `other` has as many named records as the guessed list, or has fewer that look more like breeds.
  private func hasRivalRecords(_ other: JSONNode) -> Bool {
    let count = (other.value.list ?? []).count(where: keys.hasName)
    return count >= max(records.count, 1) || (count > 0 && isLikeBreeds(other) && !isLikeBreeds(list))
  }

  /// Whether `other` has bare names, titles, or records keyed by name. Many replies have such a list, so `other` counts
  /// as a rival only if the guessed list does not look like breeds.
  private func hasRivalNames(_ other: JSONNode) -> Bool {
    let keyed = Self.hasBreedKey(other) ? (other.value.object ?? [:]).values.count { $0.depth > 0 } : 0
    let count = other.value.list?.count { $0.text != nil || Self.hasTitle($0) } ?? keyed
    guard count > 0, !Self.describingKeys.contains(other.key), !isLikeBreeds(list) else { return false }
    let isLikeMenu = records.first?.value.object?.keys.allSatisfy { Self.menuKeys.contains($0.looseKey) } == true
    return count >= records.count || isLikeBreeds(other) || (isLikeMenu && count > 1 && !hasNames(other))
  }

  private func hasNames(_ list: JSONNode) -> Bool { list.value.list?.first.map(keys.hasName) == true }

  private static func hasTitle(_ value: Breed.Detail) -> Bool {
    value.object?.keys.contains { key in ["title", "label", "name"].contains(where: key.looseKey.hasSuffix) } == true
  }

  private static func hasBreedKey(_ node: JSONNode) -> Bool { breedKeys.contains(where: node.key.hasSuffix) }

  private func isLikeBreeds(_ list: JSONNode) -> Bool {
    let fields = keys.sources(among: list.value.list?.first?.object ?? [:]).filter { !$0.isAmbiguous }.map(\.field)
    return Self.hasBreedKey(list) || !Set(fields).isDisjoint(with: [.origin, .temperament, .lifeSpan, .knownFor])
  }
}
