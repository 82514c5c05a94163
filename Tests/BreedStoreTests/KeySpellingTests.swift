import TestSupport
import Testing
import WebGroundwork

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct KeySpellingTests {
  private struct Chore: Codable {
    var isDone: Bool? = true
    var dueDay: Int? = 1
    var text: String?
    var addressLine1: Int?
    var addressLine2: Int?
    var scores: [String: Int]?
  }

  private let stubs = Stubs()

  /// What is sent for `chore`, after `reply` has been read.
  private func sent(
    _ chore: some Encodable & Sendable = Chore(), after reply: String, at path: BreedRepository.Path = "chores/1",
    options: BreedRepository.Options = .init()
  ) async throws -> String? {
    stubs.on(.any).reply(.json(reply))
    let repository = BreedRepository(world: .test(stubs: stubs), options: options)
    _ = try await repository.value(Chore.self, at: path)
    try await repository.send(.post, "chores", json: chore)
    return try stubs.requests.last.map { try JSON(parsing: Data($0.text.utf8)).data.text }
  }

  @Test(arguments: [
    (#"{"isDone": null}"#, #"{"dueDay":1,"isDone":true}"#), (#"{"IsDone": true}"#, #"{"DueDay":1,"IsDone":true}"#),
    (#"{"is-done": true}"#, #"{"due-day":1,"is-done":true}"#), (#"{"text": "a"}"#, #"{"due_day":1,"is_done":true}"#),
    (#"{"isdone": true, "dueDay": 1}"#, #"{"dueDay":1,"isdone":true}"#),
    (#"{"scores": {"isDone": 1, "lapCat": 2}}"#, #"{"due_day":1,"is_done":true}"#),
  ])
  func keysAreWrittenAsTheyCameAndOthersInTheirStyle(reply: String, body: String) async throws {
    #expect(try await sent(after: reply) == body)
  }

  @Test func aNumberedKeyIsWrittenLikeItsNeighbour() async throws {
    let chore = Chore(isDone: nil, dueDay: nil, addressLine1: 1, addressLine2: 2)
    #expect(try await sent(chore, after: #"{"address_line_1": 1}"#) == #"{"address_line_1":1,"address_line_2":2}"#)
  }

  @Test func aWordThatCameInAnotherStyleThanTheRestKeepsIt() async throws {
    let body = try await sent(Chore(dueDay: nil, text: "a"), after: #"{"IsDone": true, "text": "a"}"#)
    #expect(body == #"{"IsDone":true,"text":"a"}"#)
  }

  @Test func anotherServerTeachesNothing() async throws {
    let body = try await sent(after: #"{"isDone": true}"#, at: "https://other.invalid/chores")
    #expect(body == #"{"due_day":1,"is_done":true}"#)
  }

  @Test(
    arguments: [(#"{"is_done": true}"#, #"{"due_day":1,"is_done":true}"#), ("{}", #"{"dueDay":1,"isDone":true}"#)],
    [true, false])
  func anEncoderThatIsSetForItsDatesFollowsTheBackend(exchange: (reply: String, body: String), converts: Bool)
    async throws
  {
    let (encoder, decoder) = (JSONEncoder(), JSONDecoder())
    encoder.dateEncodingStrategy = .secondsSince1970
    if converts { decoder.keyDecodingStrategy = .convertFromSnakeCase }
    let options = BreedRepository.Options(decoder: decoder, encoder: encoder)
    #expect(try await sent(after: exchange.reply, options: options) == exchange.body)
    #expect(try await sent([Date(timeIntervalSince1970: 5)], after: "{}", options: options) == "[5]")
  }

  @Test func aConventionOrAKeyStrategyOverridesWhatWasLearned() async throws {
    var options = BreedRepository.Options()
    options.conventions.keys = .camelCase
    #expect(try await sent(after: #"{"is_done": true}"#, options: options) == #"{"dueDay":1,"isDone":true}"#)
    options = BreedRepository.Options(encoder: JSONEncoder())
    options.encoder?.keyEncodingStrategy = .convertToSnakeCase
    #expect(try await sent(after: #"{"isDone": true}"#, options: options) == #"{"due_day":1,"is_done":true}"#)
  }

  @Test func keysOfDictionariesAndKeysInAnotherCaseAreNotChanged() async throws {
    struct ImageID: Hashable, Codable, RawRepresentable, CodingKeyRepresentable { let rawValue: String }
    struct Votes: Encodable {
      enum CodingKeys: String, CodingKey {
        case title = "MainTitle"
        case byImage
      }

      var title = "a"
      var byImage = [ImageID(rawValue: "aXYv"): 1]
    }
    #expect(try await sent(Votes(), after: "{}") == #"{"MainTitle":"a","by_image":{"aXYv":1}}"#)
  }

  @Test func anEnumsCaseWithAnAcronymIsReadAsItWasWritten() async throws {
    enum Link: Codable, Equatable {
      case webURL(text: String)
      case imageIDs(count: Int)
      case rawHTMLPage
    }
    let links = [Link.webURL(text: "a"), .imageIDs(count: 2), .rawHTMLPage]
    let json = try #require(try await sent(links, after: "{}"))
    #expect(json == #"[{"web_url":{"text":"a"}},{"image_ids":{"count":2}},{"raw_html_page":{}}]"#)
    stubs.on(.any).reply(.json(json))
    #expect(try await BreedRepository(world: .test(stubs: stubs)).value([Link].self, at: "links") == links)
  }

  @Test func twoPropertiesNeverShareAKey() async throws {
    struct Pair: Codable { var isDone: Bool?, isdone: Bool? }
    let body = try await sent(Pair(isDone: true, isdone: false), after: #"{"isdone": true}"#)
    #expect(body == #"{"isDone":true,"isdone":false}"#)
    #expect(try await BreedRepository(world: .test(stubs: stubs)).value(Pair.self, at: "a").isDone == nil)
  }

  @Test func spellingsAreLoadedWhenNeededAndSavedWhenNew() throws {
    let coding = BreedRepository(world: .test(stubs: stubs)).coding()
    let (loads, saved) = (Locked(0), Locked<[[String: String]]>([]))
    coding.spellings.attach {
      loads.withLock { $0 += 1 }
      return ["isDone": "isDone"]
    } save: { new in
      saved.withLock { $0.append(new) }
    }
    #expect(loads.value == 0)
    #expect(try coding.encode(Chore()).text == #"{"dueDay":1,"isDone":true}"#)
    _ = try coding.decode(Chore.self, from: Data(#"{"is_done": true}"#.utf8), learns: false)
    for _ in 0..<2 { _ = try coding.decode(Chore.self, from: Data(#"{"isDone": 1, "due_day": 1, "text": ""}"#.utf8)) }
    #expect(loads.value == 1 && saved.value == [["dueDay": "due_day"]])
  }

  @Test func theNumberOfSpellingsIsLimited() {
    let (spellings, saved) = (KeySpellings(), Locked(0))
    spellings.attach(load: { [:] }, save: { new in saved.withLock { $0 += new.count } })
    spellings.learn(Dictionary(uniqueKeysWithValues: (0..<3000).map { ("key\($0)Name", "key\($0)_name") }))
    #expect(saved.value == 2000)
  }

  @Test func aLooseLookupPrefersTheKeyItselfAndThenTheSmallestFreeOne() {
    let fields = ["due_on": 1, "DueOn": 2, "dueon": 3]
    #expect(fields.spelling(of: "dueon") == "dueon" && fields.spelling(of: "due") == nil)
    #expect(fields.spelling(of: "dueOn") == "DueOn" && fields.spelling(of: "dueOn") { $0 == "DueOn" } == "due_on")
  }
}
