/// The keys of a record, in both vocabularies. `convertFromSnakeCase` is slower, and would miss `photoURL`.
enum FeedKey: String, CodingKey {
  case name, popularity, credit, license, description, origin, temperament
  case knownFor = "known_for"
  case photoURL = "photo_url"
  case infoURL = "info_url"
  case wikipediaURL = "wikipedia_url"
  case alternateNames = "alt_names"
  case lifeSpan = "life_span"
  case image, url
  case weight, metric, imperial
}

/// Any key, for reporting those that were found.
struct AnyKey: CodingKey {
  let stringValue: String
  var intValue: Int? { nil }

  init(stringValue: String) {
    self.stringValue = stringValue
  }

  init?(intValue: Int) { nil }
}
