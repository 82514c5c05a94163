import Foundation

/// A feed of made-up breeds, in a file.
struct SyntheticFeed: Sendable {
  enum Shape {
    /// Eight keys, with a description of about 2 KB.
    case catFancy
    /// Thirty-seven keys, most of them ratings and flags, in about 1.2 KB.
    case theCatAPI
  }

  private static let ratings: [String] = [
    "adaptability", "affection_level", "child_friendly", "dog_friendly", "energy_level", "grooming", "health_issues",
    "intelligence", "shedding_level", "social_needs", "stranger_friendly", "vocalisation",
  ]
  private static let flags: [String] = [
    "indoor", "lap", "experimental", "hairless", "natural", "rare", "rex", "suppressed_tail", "short_legs",
    "hypoallergenic",
  ]

  let shape: Shape
  let count: Int
  let folder: URL

  var file: URL { folder.appendingPathComponent("feed.json") }

  /// Writes record by record, so that this process stays small.
  init(_ shape: Shape, count: Int, in parent: URL) throws {
    self.shape = shape
    self.count = count
    folder = parent.appendingPathComponent("\(shape)-\(count)")
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    try Data().write(to: file)
    let output = try FileHandle(forWritingTo: file)
    var seed: UInt64 = 1
    func random(_ bound: Int) -> Int {
      seed = seed &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
      return Int(seed >> 33) % bound
    }
    let letters = Array("aeioubcdfglmnprst")
    let vocabulary = (0..<5000).map { _ in String((0..<3 + random(7)).map { _ in letters[random(letters.count)] }) }
    let words: (Int) -> String = { (0..<$0).map { _ in vocabulary[random(5000)] }.joined(separator: " ") }
    let brackets = shape == .catFancy ? ["{\"breeds\": [", "]}"] : ["[", "]"]
    for number in 0..<count {
      let fields =
        shape == .catFancy
        ? Self.catFancyFields(number, rank: 1 + random(count), words) : Self.theCatAPIFields(number, random, words)
      let text = (number == 0 ? brackets[0] : ", ") + "{\(fields)}" + (number == count - 1 ? brackets[1] : "")
      try output.write(contentsOf: Data(text.utf8))
    }
  }

  /// Such as "2,000".
  var label: String { count.formatted(.number.locale(Locale(identifier: "en_US"))) }

  private static func catFancyFields(_ number: Int, rank: Int, _ words: (Int) -> String) -> String {
    """
    "name": "\(name(number))", "popularity": \(rank), "known_for": "\(words(3))", \
    "photo_url": "https://photos.invalid/\(number).jpg", "info_url": "https://info.invalid/\(number)", \
    "credit": "A. Name", "license": "cc4", "description": "\(words(290))"
    """
  }

  private static func theCatAPIFields(_ number: Int, _ random: (Int) -> Int, _ words: (Int) -> String) -> String {
    let traits = ratings.map { "\"\($0)\":\(1 + random(5))" } + flags.map { "\"\($0)\":\(random(2))" }
    return """
      "weight":{"imperial":"7 - 10","metric":"3 - 5"},"id":"b\(number)","name":"\(name(number))",\
      "cfa_url":"http://cfa.invalid/Breeds/BreedsAB/\(number).aspx","vetstreet_url":"http://vetstreet.invalid/cats/\(number)",\
      "vcahospitals_url":"https://vcahospitals.invalid/know-your-pet/cat-breeds/\(number)","temperament":"\(words(7))",\
      "origin":"Egypt","country_codes":"EG","country_code":"EG","description":"\(words(38))\(number % 2 == 0 ? "" : " it’s")","life_span":"14 - 15",\
      "alt_names":"\(number % 2 == 0 ? "" : words(2))",\(traits.joined(separator: ",")),\
      "wikipedia_url":"https://info.invalid/wiki/\(number)","reference_image_id":"0XYvRd7oD"
      """
  }

  static func name(_ number: Int) -> String { String(format: "Breed %06d", number) }

  /// An empty folder for a cache.
  func freshFolder(_ name: String) throws -> URL {
    let url = folder.appendingPathComponent(name)
    try? FileManager.default.removeItem(at: url)
    try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
    return url
  }
}
