import Foundation

/// Two editions of a feed with descriptions of about 2 KB, which differ in 1% of their records.
struct SyntheticFeed: Sendable {
  let count: Int
  let folder: URL

  var original: URL { folder.appendingPathComponent("original.json") }
  var edited: URL { folder.appendingPathComponent("edited.json") }
  var editedCount: Int { (count + 99) / 100 }

  /// Writes record by record, so that this process stays small.
  init(count: Int, in parent: URL) throws {
    self.count = count
    folder = parent.appendingPathComponent(String(count))
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    for file in [original, edited] { try Data().write(to: file) }
    let files = try [original, edited].map(FileHandle.init(forWritingTo:))
    var seed: UInt64 = 1
    func random(_ bound: Int) -> Int {
      seed = seed &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
      return Int(seed >> 33) % bound
    }
    let letters = Array("aeioubcdfglmnprst")
    let vocabulary = (0..<5000).map { _ in String((0..<3 + random(7)).map { _ in letters[random(letters.count)] }) }
    let words: (Int) -> String = { (0..<$0).map { _ in vocabulary[random(5000)] }.joined(separator: " ") }
    for number in 0..<count {
      let fields = """
        "name": "\(Self.name(number))", "popularity": \(1 + random(count)), "known_for": "\(words(3))", \
        "photo_url": "https://photos.invalid/\(number).jpg", "info_url": "https://info.invalid/\(number)", \
        "license": "cc4", "description": "\(words(290))"
        """
      for (edition, file) in files.enumerated() {
        let record = "{\(fields), \"credit\": \"Edition \(number % 100 == 0 ? edition : 0)\"}"
        try file.write(
          contentsOf: Data(((number == 0 ? "{\"breeds\": [" : ", ") + record + (number == count - 1 ? "]}" : "")).utf8))
      }
    }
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
