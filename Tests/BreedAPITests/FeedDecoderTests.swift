import TestSupport
import Testing

@testable import BreedAPI

private func decode(_ text: String) throws -> FeedContent { try FeedDecoder.decode(Data(text.utf8)) }

@Suite struct FeedDecoderTests {
  @Test func catFancysVocabularyIsRead() throws {
    let record = """
      {"name": "Manx", "popularity": 7, "known_for": "no tail", "photo_url": "https://p.invalid/m.jpg",
       "info_url": "http://i.invalid/m", "credit": "A. Name", "license": "cc4", "description": "Round."}
      """
    let expected = Breed(
      name: "Manx", knownFor: "no tail", popularity: 7, photoURL: url("https://p.invalid/m.jpg"),
      infoURL: url("http://i.invalid/m"), credit: "A. Name", license: .init(code: "cc4"), description: "Round.")
    #expect(try decode(feed(record)).breeds == [expected])
  }

  @Test func theCatAPIsVocabularyIsRead() throws {
    let content = try decode(
      """
      [{"id": "x", "name": "Korat", "alt_names": "Si-Sawat, , Maeo", "origin": "Thailand", "temperament": "Calm",
        "life_span": "10 - 15", "weight": {"metric": "3 - 5", "imperial": "7 - 11"}, "indoor": false, "lap": 1,
        "image": {"url": "https://p.invalid/k.png", "width": 9}, "wikipedia_url": "https://i.invalid/k"},
       {"name": "Van", "reference_image_id": "abc"}]
      """)
    var korat = Breed(
      name: "Korat", photoURL: url("https://p.invalid/k.png"), infoURL: url("https://i.invalid/k"),
      alternateNames: ["Si-Sawat", "Maeo"], origin: "Thailand", temperament: "Calm", lifeSpan: "10 - 15",
      weight: .init(metric: "3 - 5", imperial: "7 - 11"))
    korat.sourceID = "x"
    korat.details = ["indoor": .init(false), "lap": .init(1), "image": .init(["width": .init(9)])]
    var van = Breed(name: "Van")
    van.details = ["reference_image_id": .init("abc")]
    #expect(content.breeds == [korat, van])
    #expect(content.warnings == [])
  }

  static let sample = "{\"breeds\": [\n{\"name\": \"Sacré\",\n\"popularity\": 42}\n]}"
  static let savedForms: [Data?] =
    [
      "\u{FEFF}" + sample, sample.replacingOccurrences(of: "\n", with: "\r\n"),
      sample.replacingOccurrences(of: "\n", with: "\r"),
      sample.decomposedStringWithCanonicalMapping, sample.replacingOccurrences(of: "42", with: "\" 42 \""),
      sample.replacingOccurrences(of: "42", with: "42.0"), sample.replacingOccurrences(of: "42", with: "\"42.0\""),
      sample.replacingOccurrences(of: "Sacré", with: " Sacré\u{A0}"),
      sample.replacingOccurrences(of: "42", with: "42, \"x\": null"),
    ].map { Data($0.utf8) }
    + [String.Encoding.utf16LittleEndian, .utf16BigEndian, .utf32LittleEndian, .utf32BigEndian].flatMap {
      [sample.data(using: $0), ("\u{FEFF}" + sample).data(using: $0)]
    }

  @Test(arguments: savedForms.indices)
  func aFileReadsTheSameHoweverItWasSaved(form: Int) throws {
    let content = try FeedDecoder.decode(try #require(Self.savedForms[form]))
    #expect(content.breeds == [Breed(name: "Sacré", popularity: 42)])
    #expect(content.breeds.map { Array($0.name.utf8) } == [Array("Sacr\u{E9}".utf8)])
    #expect(content.warnings == [])
  }

  @Test(arguments: ["null", "\"\"", "\" \u{A0}\"", "{}", "[]"])
  func anEmptyValueIsAbsentWithNoWarning(value: String) throws {
    let keys = ["popularity", "known_for", "photo_url", "image", "wikipedia_url", "license", "alt_names", "weight"]
    let content = try decode(
      feed("{\"name\": \"Van\", " + keys.map { "\"\($0)\": \(value)" }.joined(separator: ", ") + "}"))
    #expect(content.breeds == [Breed(name: "Van")])
    #expect(content.warnings == [])
  }

  @Test(arguments: [
    ("popularity", "\"n/a\""), ("popularity", "1e30"), ("popularity", "2.5"), ("popularity", "true"),
    ("popularity", "\"1.000\""),
    ("photo_url", "\"javascript:void(0)\""), ("photo_url", "\"file:///etc/passwd\""), ("info_url", "\"/relative\""),
    ("info_url", "\"https://\""), ("known_for", "[1]"), ("weight", "5"), ("weight", "\"up to 5 kg\""),
    ("temperament", #"{"calm": 4}"#), ("knownFor", "[1]"), ("image_url", "\"cat.jpg\""),
    ("alt_names", "[1]"),
  ])
  func aValueThatItsFieldCannotTakeIsKeptAndNamed(key: String, value: String) throws {
    let content = try decode(feed("Manx", "{\"name\": \"Van\", \"\(key)\": \(value)}"))
    var van = Breed(name: "Van")
    van.details = ["feed_" + key: try JSONDecoder().decode(Breed.Detail.self, from: Data(value.utf8))]
    #expect(content.breeds == [Breed(name: "Manx"), van])
    #expect(content.warnings.map { $0.hasPrefix("Record 2 (Van): \"\(key)") } == [true])
  }

  @Test(arguments: ["{}", "null", "7", #"{"name": " "}"#, #"{"name": 7}"#, #"{"name": " MANX"}"#])
  func aRecordWithNoNameOfItsOwnIsSkipped(record: String) throws {
    let content = try decode("[{\"name\": \"Manx\"}, \(record), {\"name\": \"Van\"}]")
    #expect(content.breeds.map(\.name) == ["Manx", "Van"])
    #expect(content.warnings.map { $0.hasPrefix("Record 2") && $0.contains("\"name\"") } == [true])
  }

  @Test func warningsAreCappedAndSummarised() throws {
    let warnings = try decode(feed(Array(repeating: "Manx", count: 101))).warnings
    #expect(warnings.count == 21)
    #expect(warnings.last == "… and 80 more warnings.")
  }

  @Test func textIsKeptAsSentButNeverQuotedWithControls() throws {
    let content = try decode(
      feed(#"{"name": "M\u001bx", "description": "\u0000a\r\n\u0000e\u0301", "popularity": "\u009b"}"#))
    #expect(content.breeds.first?.description == "\0a\r\n\0é")
    #expect(content.warnings.map { $0.unicodeScalars.contains(where: \.isControl) } == [false])
  }

  @Test(arguments: [
    ("{\"breeds\": [\n{\"name\": \"é\"},\n{\"né\" \"Van\"}\n]}", "line 3, column 7"),
    ("[\r{},\r\n{} {}]", "line 3, column 4"),
    ("{\"breeds\": [\n{\"name\": \"Ma", "cut off at line 2"), ("  <!DOCTYPE html>", "HTML"),
    ("```json\n[]\n```", "starts with \"```json"),
    ("", "empty"), ("\u{FEFF} \n", "empty"), ("{}", "empty object"),
    (#"{"pets": [], "dogs": 1}"#, "\"dogs\", \"pets\""),
    (#"{"breeds": null}"#, "not a list"), ("42", "single JSON value"), (#"[{"title": "Manx"}]"#, "\"title\""),
    (#"["Manx"]"#, "not an object"), (String(repeating: "[", count: 600), "nested"), ("[] []", "line 1, column"),
  ])
  func aRefusalNamesItsCause(text: String, cause: String) throws {
    let error = try #require(throws: BreedError.self) { try decode(text) }
    #expect(error.code == .malformedFeed)
    #expect(error.message.contains(cause))
  }

  @Test(arguments: [
    (Data("[\n{\"name\": \"Sacr".utf8) + [0xE9] + Data("\"}]".utf8), "Latin-1"),
    (Data([0x1F, 0x8B, 8, 0]), "not text"), (Data([0xFF, 0xFE, 0x5B, 0, 0, 0xD8, 0x5D, 0]), "encoding"),
    (Data("{}\n{}".utf16.flatMap { [UInt8($0), 0] }), "encoding"),
  ])
  func anotherEncodingIsNamed(bytes: Data, cause: String) throws {
    #expect(try #require(throws: BreedError.self) { try FeedDecoder.decode(bytes) }.message.contains(cause))
  }

  @Test func tooManyRecordsOrValuesAreRefusedBeforeParsing() throws {
    let list: (Int) -> String = { "[" + String(repeating: "0,", count: $0 - 1) + "0]" }
    let lines = String(repeating: "{}\n", count: 100_001)
    for text in [
      list(100_001), "{\"data\": \(list(100_001))}", lines, "[{\"\(String(repeating: "é", count: 513))\": 1}]",
      "[{\"name\": \"A\", \"x\": \(list(5_000_000))}]",
    ] {
      #expect(#expect(throws: BreedError.self) { try decode(text) }?.code == .tooLarge)
    }
    #expect(try decode("{\"breeds\": [], \"other\": \(list(100_001))}").breeds == [])
  }

  @Test(arguments: 0..<8)
  func mutatedBytesGiveWhatJSONDecoderWouldOrAClearError(seed: Int) throws {
    var random = SeededGenerator(seed: seed)
    let record = #"{"name": "M\"]\\", "id": 7, "image": {"url": "http://a.invalid", "n": [1.5, true, null]}, "x": "é"}"#
    let shapes = [
      "[\(record), {}]", "{\"data\": {\"items\": [\(record)]}, \"n\": 1}", "\(record)\n\(record)", "{\"A\": \(record)}",
    ]
    let original = Array(shapes[seed % 4].utf8)
    for _ in 0..<250 {
      var bytes = original
      for _ in 0...random.below(3) where !bytes.isEmpty {
        let place = random.below(bytes.count)
        switch random.below(4) {
        case 0: bytes[place] = UInt8(random.below(256))
        case 1:
          bytes.insert(
            contentsOf: random.pick(["\"", "\\", "[", "}", ",", ":", "\\u", "\\ud800", "e999", "-", "\0", "null"]).utf8,
            at: place
          )
        case 2: bytes.removeSubrange(place..<min(place + random.below(20), bytes.count))
        default: bytes.removeLast(random.below(2) * (bytes.count - place))
        }
      }
      do {
        let breeds = try FeedDecoder.decode(Data(bytes)).breeds
        #expect(breeds.allSatisfy { !$0.name.isEmpty })
      } catch let error as BreedError {
        #expect(error.code == .malformedFeed)
        #expect(!error.message.contains("DecodingError"))
      }
    }
  }

  @Test func theDigestIsStableAndSeesEveryByte() {
    let text = "0123456789abcdefghijklmnopqrstuvwXYZ"
    #expect(Digest.of(text) == 2_632_261_337_685_775_590)
    let changed = (0..<text.count).map { Digest.of(text.prefix($0) + "!" + text.dropFirst($0 + 1)) }
    #expect(Set(changed + [Digest.of(text), Digest.of(text + "\0")]).count == text.count + 2)
  }
}
