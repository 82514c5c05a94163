/// One record of a feed, in CatFancy's vocabulary or TheCatAPI's. Decoding it never fails.
struct FeedRecord: Decodable {
  /// Nil if the record has no usable name.
  let breed: Breed?
  let problems: [FeedProblem]

  init(from decoder: any Decoder) {
    guard let container = try? decoder.container(keyedBy: FeedKey.self) else {
      (breed, problems) = (nil, [.notAnObject])
      return
    }
    var fields = FieldReader(container)
    guard let name = fields.text(.name, acceptsNumber: false) else {
      let keys = (try? decoder.container(keyedBy: AnyKey.self))?.allKeys.map(\.stringValue) ?? []
      (breed, problems) = (nil, [container.contains(.name) ? .unusableName : .noName(keys: keys)])
      return
    }
    breed = Breed(
      name: name, knownFor: fields.text(.knownFor), popularity: fields.integer(.popularity),
      photoURL: fields.link(.photoURL) ?? fields.object(.image) { $0.link(.url) },
      infoURL: fields.link(.infoURL) ?? fields.link(.wikipediaURL), credit: fields.text(.credit),
      license: fields.text(.license).map(Breed.License.init), description: fields.text(.description),
      alternateNames: fields.list(.alternateNames), origin: fields.text(.origin),
      temperament: fields.text(.temperament), lifeSpan: fields.text(.lifeSpan),
      weight: fields.object(.weight) {
        let weight = Breed.Weight(metric: $0.text(.metric), imperial: $0.text(.imperial))
        return weight == Breed.Weight() ? nil : weight
      })
    problems = fields.problems
  }
}
