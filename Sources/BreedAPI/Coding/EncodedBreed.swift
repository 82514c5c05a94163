/// A breed in the feed's own keys, such that decoding it gives the same breed. Unknown values are left out.
package struct EncodedBreed: Encodable {
  private let breed: Breed

  package init(_ breed: Breed) {
    self.breed = breed
  }

  package func encode(to encoder: any Encoder) throws {
    var record = encoder.container(keyedBy: FeedKey.self)
    let texts: [(FeedKey, String?)] = [
      (.name, breed.name), (.knownFor, breed.knownFor), (.photoURL, breed.photoURL?.absoluteString),
      (.infoURL, breed.infoURL?.absoluteString), (.credit, breed.credit), (.license, breed.license?.code),
      (.description, breed.description), (.origin, breed.origin), (.temperament, breed.temperament),
      (.lifeSpan, breed.lifeSpan),
    ]
    for (key, text) in texts { try record.encodeIfPresent(text, forKey: key) }
    try record.encodeIfPresent(breed.popularity, forKey: .popularity)
    // TheCatAPI's form is one text with commas, which cannot hold a name that has a comma of its own.
    if breed.alternateNames.contains(where: { $0.unicodeScalars.contains(",") }) {
      try record.encode(breed.alternateNames, forKey: .alternateNames)
    } else if !breed.alternateNames.isEmpty {
      try record.encode(breed.alternateNames.joined(separator: ", "), forKey: .alternateNames)
    }
    if let weight = breed.weight {
      var ranges = record.nestedContainer(keyedBy: FeedKey.self, forKey: .weight)
      try ranges.encodeIfPresent(weight.metric, forKey: .metric)
      try ranges.encodeIfPresent(weight.imperial, forKey: .imperial)
    }
  }
}
