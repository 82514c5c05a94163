import WebGroundwork

/// Where a photo is to be had, and where it is kept.
package struct PhotoSource: Sendable {
  /// The image's link, or that of the JSON which names it.
  package let url: URL
  let isLookup: Bool
  /// The URL under which it is kept. Sources that have the same one are one photo.
  package var identity: URL
  /// The breed's row in the table of photos' keys, if `identity` does not follow from the breed.
  var breedKey: String?

  init(link: URL, isLookup: Bool = false) {
    url = link
    self.isLookup = isLookup
    identity = link
  }

  /// TheCatAPI may give no link but a `reference_image_id`, which `images/ID` beside its `breeds` explains.
  init?(of breed: Breed, inFeedAt source: URL) {
    if let link = breed.photoURL {
      self.init(link: link)
      return
    }
    let reference = breed.detail(for: Breed.Trait(rawValue: "reference_image_id"))
    guard let id = reference?.text ?? reference?.integer.map(String.init), !id.allSatisfy({ $0 == "." }),
      let step = id.addingPercentEncoding(withAllowedCharacters: .unreserved), source.isWebLink,
      source.lastPathComponent.hasSuffix("breeds"),
      let lookup = URL(link: (source.hasDirectoryPath ? "../" : "") + "images/" + step, relativeTo: source)
    else { return nil }
    self.init(link: lookup, isLookup: true)
  }

  var key: String { identity.storageKey }

  static func breedKey(of breed: Breed, inFeedAt source: URL) -> String {
    "\(source.storageKey) \(breed.sourceID ?? breed.id)"
  }
}
