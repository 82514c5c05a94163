import TestSupport
import Testing
import WebGroundwork

@Suite(.timeLimit(.minutes(2))) struct ValueReadingTests {
  private struct Box<Value: Codable & Sendable>: Codable { var theValue: Value }

  private struct Slug: Codable, Equatable {
    let text: String

    init(from decoder: any Decoder) throws { text = try String(from: decoder) }
  }

  private enum Mood: String, Codable { case calm }
  private enum Coat: String, Codable { case unknown = "" }
  private enum Rank: Int, Codable { case second = 2 }

  private struct Tree: Decodable {
    let children: [Tree]
    let size: Int
  }

  /// Tries several kinds in turn, as the types for any JSON value do.
  private struct Setting: Decodable {
    enum CodingKeys: CodingKey { case value }

    let kind: String

    init(from decoder: any Decoder) throws {
      let object = try decoder.container(keyedBy: CodingKeys.self)
      if (try? object.decode(Bool.self, forKey: .value)) != nil {
        kind = "flag"
      } else {
        kind = (try? object.decode(Int.self, forKey: .value)) == nil ? "text" : "number"
      }
    }
  }

  private static let decoders: [String] = ["standard", "plain", "snake_case"]
  private let stubs = Stubs()

  private func repository(_ kind: String = "standard", assumesUTC: Bool = false) -> BreedRepository {
    let decoder = JSONDecoder()
    if kind == "snake_case" { decoder.keyDecodingStrategy = .convertFromSnakeCase }
    var options = BreedRepository.Options(decoder: kind == "standard" ? nil : decoder)
    options.conventions.assumesUTC = assumesUTC
    return BreedRepository(world: .test(stubs: stubs), options: options)
  }

  private func read<Value: Codable & Sendable>(_ type: Value.Type, _ json: String, by kind: String = "standard")
    async throws -> Value
  {
    stubs.on(.any).reply(.json(#"{"the_value": \#(json)}"#))
    return try await repository(kind).value(Box<Value>.self, at: "box").theValue
  }

  private func failure(_ type: (some Codable & Sendable).Type, _ json: String) async -> String {
    await #expect(throws: BreedError.self) { _ = try await read(type, json) }?.message ?? ""
  }

  @Test(arguments: decoders) func numbersTextsAndFlagsAreReadInEachOthersForms(kind: String) async throws {
    #expect(try await read(Decimal.self, #""12345678901234567.89""#, by: kind).description == "12345678901234567.89")
    #expect(try await read([Int].self, #"[1, "-3", "12.00"]"#, by: kind) == [1, -3, 12])
    #expect(try await read(Double.self, #""12.50""#, by: kind) == 12.5)
    #expect(try await read(UInt8?.self, #""7""#, by: kind) == 7)
    #expect(try await read([String].self, "[7, 1.000000000000000001]", by: kind) == ["7", "1.000000000000000001"])
    #expect(try await read([Bool].self, #"[0, 1, "0", "1", true]"#, by: kind) == [false, true, false, true, true])
    #expect(try await read(Rank.self, #""2""#, by: kind) == .second)
  }

  @Test(arguments: decoders) func anEmptyTextIsNilForAnOptionalThatIsNotText(kind: String) async throws {
    struct Blank: Codable, Equatable {
      var int: Int?, small: Int16?, flag: Bool?, real: Double?, price: Decimal?, date: Date?, day: CalendarDay?
      var link: URL?, bytes: Data?, slug: Slug?, mood: Mood?, list: [Int]?, text: String?, coat: Coat?
    }
    let keys = Mirror(reflecting: Blank()).children.compactMap(\.label)
    let json = "{" + keys.map { #""\#($0)": """# }.joined(separator: ",") + "}"
    #expect(try await read(Blank.self, json, by: kind) == Blank(text: "", coat: .unknown))
    #expect(try await read([Int?].self, #"["", null, "1"]"#, by: kind) == [nil, nil, 1])
  }

  @Test(arguments: decoders) func aNullInADictionaryIsAbsentUnlessItsTypeAsksForIt(kind: String) async throws {
    #expect(try await read([String: Int].self, #"{"a_b": 1, "c": null}"#, by: kind) == ["a_b": 1])
    #expect(try await read([String: Int?].self, #"{"c": null}"#, by: kind) == ["c": nil])
  }

  @Test(
    arguments: decoders,
    [
      "2027-01-15 08:00:00.000Z", "2027-01-15 08:00:00 UTC", "2027-01-15 09:00:00 +0100", "2027-01-15 03:00:00 -0500",
      "2027-01-15T02:00:00.000000-06:00", "Fri, 15 Jan 2027 08:00:00 GMT",
      "2027-01-15T08:00Z", "2027-01-15T17:00+09:00",
    ])
  func aMomentIsReadInTheFormsThatBackendsSend(kind: String, text: String) async throws {
    #expect(try await read(Date.self, "\"\(text)\"", by: kind) == Date(timeIntervalSince1970: 1_800_000_000))
  }

  @Test(
    arguments: decoders,
    [
      ("T08:00:00", 0), (" 08:00:00", 0), ("T08:00", 0), (" 08:01", 60), ("T08:00:00.5", 0.5),
      (" 08:00:01.250000000", 1.25),
    ])
  func aTimeWithNoOffsetIsReadOnlyIfUTCIsAssumed(kind: String, time: (text: String, seconds: Double)) async throws {
    let message =
      await #expect(throws: BreedError.self) { try await read(Date.self, "\"2027-01-15\(time.text)\"", by: kind) }?
      .message ?? ""
    #expect(message.contains("the_value") && message.contains("conventions.assumesUTC"), "\(message)")
    let (repository, date) = (
      repository(kind, assumesUTC: true), Date(timeIntervalSince1970: 1_800_000_000 + time.seconds)
    )
    #expect(try await repository.value(Box<Date>.self, at: "box").theValue == date)
    #expect(try await repository.send(.post, "box", json: Box(theValue: date), as: Box<Date>.self).theValue == date)
    #expect(stubs.requests.last?.text.hasSuffix(#"Z"}"#) == true)
  }

  @Test(arguments: [
    ("T17:00:00+09:00", true), ("T03:00-05:00", true), ("", false), ("T08", false), ("T08:", false), ("T08:00:", false),
    ("T08:00:00 PST", false), ("T08:00:00+", false), ("T08:00.5", false), ("T08:0é", false),
  ])
  func assumingUTCOverridesNoOffsetAndInventsNoTime(time: String, isRead: Bool) async {
    stubs.on(.any).reply(.json("\"2027-01-15\(time)\""))
    let date = try? await repository(assumesUTC: true).value(Date.self, at: "date")
    #expect(date == (isRead ? Date(timeIntervalSince1970: 1_800_000_000) : nil))
  }

  @Test(arguments: ["", " 00:00:00.000Z", "T00:00:00.000000Z", "T00:00:00+09:00", "T00:00:00"])
  func aDayIsReadFromADayOrAMidnight(time: String) async throws {
    #expect(try await read(CalendarDay.self, "\"2028-02-29\(time)\"") == CalendarDay(year: 2028, month: 2, day: 29))
  }

  @Test func aDayIsReadFromAnHTTPDateAtMidnight() async throws {
    let day = try await read(CalendarDay.self, "\"Fri, 15 Jan 2027 00:00:00 GMT\"")
    #expect(day == CalendarDay(year: 2027, month: 1, day: 15))
    #expect(await failure(CalendarDay.self, "\"Fri, 15 Jan 2027 08:00:00 GMT\"").contains("is unreadable as a day"))
  }

  @Test(arguments: ["2027-02-29", "2027-1-5", "2027-01-15T15:00:00Z", "2027-01-15T00:00:00.5Z", "2027-01-150", "é", ""])
  func anythingElseIsNoDay(text: String) async {
    #expect(await failure(CalendarDay.self, "\"\(text)\"").contains("the_value is unreadable as a day"))
  }

  @Test func aDayDependsOnATimeZoneOnlyAsADate() async throws {
    let tokyo = try #require(TimeZone(secondsFromGMT: 9 * 3600))
    let day = CalendarDay(year: 2027, month: 1, day: 15)
    #expect(CalendarDay(day.date(in: tokyo), in: tokyo) == day && CalendarDay(day.date(in: tokyo), in: .gmt) < day)
    stubs.on(.any).reply(.status(204))
    try await repository().send(.post, "a", json: Box(theValue: day))
    let error = await #expect(throws: BreedError.self) {
      try await repository().send(.post, "a", json: Box(theValue: CalendarDay(year: 2027, month: 2, day: 30)))
    }
    #expect(error?.message.contains("2027-02-30 does not exist") == true)
    #expect(stubs.requests.map(\.text) == [#"{"the_value":"2027-01-15"}"#])
  }

  @Test func aValueThatCannotBeConvertedIsNamed() async {
    let messages = [
      await failure(Int.self, #""12.50""#), await failure(Int.self, "1.5"), await failure(Int8.self, "300"),
      await failure(Double.self, #""nan""#), await failure(Decimal.self, #""12 cats""#), await failure(Bool.self, "2"),
      await failure(String.self, "true"), await failure(Int.self, #""""#), await failure(Date.self, "null"),
    ]
    #expect(messages.allSatisfy { $0.contains("the_value") }, "\(messages)")
    #expect(await failure(Date.self, #""2027-01-15""#).contains("CalendarDay"))
  }

  @Test func aTypeThatTriesSeveralKindsGetsTheOneThatWasSent() async throws {
    #expect(try await read([Breed.Detail].self, #"["7", 1]"#) == [Breed.Detail("7"), Breed.Detail(1)])
    stubs.on(.any).reply(.json(#"[{"value": 1}, {"value": "1"}, {"value": true}]"#))
    #expect(try await repository().value([Setting].self, at: "a").map(\.kind) == ["number", "text", "flag"])
  }

  @Test(arguments: [(32, nil), (33, BreedError.Reason.tooLarge), (200, .tooLarge)])
  func jsonMayBeNested64Deep(count: Int, reason: BreedError.Reason?) async throws {
    let json = String(repeating: #"{"size": "1", "children": ["#, count: count) + String(repeating: "]}", count: count)
    stubs.on(.any).reply(.json(json))
    do {
      #expect(try await repository().value(Tree.self, at: "a").size == 1 && reason == nil)
    } catch let error as BreedError {
      #expect(error.reason == reason)
    }
  }

  @Test func theDeepestJSONIsReadAndWrittenOnASmallStack() async {
    final class Link: Decodable { let next: Link?, size: Int }
    let json = Data(
      (String(repeating: #"{"next":"#, count: 64) + "null" + String(repeating: #","size":"1"}"#, count: 64)).utf8)
    let coding = repository().coding()
    let isRead = await withCheckedContinuation { continuation in
      let thread = Thread {
        let size = (try? coding.decode(Link.self, from: json))?.size
        continuation.resume(returning: size == 1 && (try? JSON(parsing: json).data) == json)
      }
      thread.stackSize = 512 << 10
      thread.start()
    }
    #expect(isRead)
  }

  @Test(arguments: ["1.000000000000000001", "-12345678901234567890.12", "9007199254740993", "0.1", "1e+300", "0"])
  func aNumberKeepsEveryDigit(digits: String) throws {
    let json = Data(#"{"a":[\#(digits),"x",{"a":null},true],"b":{},"c":[]}"#.utf8)
    #expect(try JSON(parsing: json).data == json)
  }
}
