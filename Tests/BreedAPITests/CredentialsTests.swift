import TestSupport
import Testing

@testable import BreedAPI

@Suite struct CredentialsTests {
  @Test(arguments: [
    ("https://me:hunter2@a.invalid/f?x=1#top", "https://a.invalid/f?x=1"),
    ("https://a.invalid/f?API_KEY=abc&limit=5", "https://a.invalid/f?API_KEY=REDACTED&limit=5"),
    ("https://a.invalid/f?k=the%2Dkey", "https://a.invalid/f?k=REDACTED"),
    ("file:///a/../b/./c.json", "file:///b/c.json"),
  ])
  func thePublicURLHoldsNoSecret(given: String, shown: String) {
    #expect(Credentials(in: url(given), apiKey: "the-key").publicURL.absoluteString == shown)
  }

  private func shown(_ query: String) -> String? {
    Credentials(in: url("https://a.invalid/?" + query), apiKey: nil).publicURL.query
  }

  @Test(arguments: [
    "key", "api_token", "private_token", "accessKey", "app_key", "subscription-key", "X-Goog-Signature", "jwt", "sig",
    "client_secret", "X-Amz-Security-Token", "AWSAccessKeyId", "api%5Fkey",
  ])
  func aCredentialIsHiddenAndDoesNotChooseTheFeed(name: String) {
    #expect(shown("\(name)=s3cr3t") == "\(name)=REDACTED")
  }

  @Test(arguments: ["sort_key", "page_token", "nextPageToken", "keyword", "author", "breed_id", "locale"])
  func anOrdinaryValueIsKept(name: String) {
    #expect(shown("\(name)=fr") == "\(name)=fr")
  }

  @Test(arguments: [
    ("code=Zk3xQ9vLm2Rt7WbY", true), ("code=3f2504e0-4f89-41d3-9a0c-0305e82c3301", true),
    ("x=9e107d9d372bb6826bd81d3542a419d6", true), ("from=qZx_PmLw-RtYbNcVhGfDsAeK%3D%3D", true),
    ("as=eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.", true), ("code=EG", false), ("code=british-shorthair-2027", false),
    ("shelter=3f2504e0-4f89-41d3-9a0c-0305e82c3301", false), ("cat=507f1f77bcf86cd799439011", false),
    ("sub_id=9e107d9d372bb6826bd81d3542a419d6", false), ("pageToken=Zk3xQ9vLm2Rt7WbY4nHs8JdC1pAe6UgF", false),
    ("starting_after=cus_Zk3xQ9vLm2Rt7WbY4nHs8JdC", false), ("include=BritishShorthairAndScottishFold", false),
    ("at=2027-01-15T08%3A00%3A00.000000%2B01%3A00", false),
  ])
  func aValueThatLooksLikeAKeyIsHiddenUnlessItsNameSelectsTheReply(query: String, isHidden: Bool) {
    #expect(isHidden ? shown(query)?.contains("=REDACTED-") == true : shown(query) == query)
  }

  @Test(arguments: [("code", true), ("owner", false)])
  func aReplyMayRepeatARandomValueThatMayBeAnID(name: String, isSecret: Bool) {
    let value = "9e107d9d372bb6826bd81d3542a419d6"
    let credentials = Credentials(in: url("https://a.invalid/?\(name)=\(value)"), apiKey: nil)
    #expect(credentials.scrubber.matches(json: Data("[\"\(value)\"]".utf8)) == isSecret)
    #expect(credentials.redact(value) == "REDACTED")
  }

  @Test(arguments: ["shelter_key", "my_token", "appid"])
  func anAmbiguousValueIsRedactedAndStillDistinguishesFeeds(name: String) throws {
    let hidden = try #require(shown("\(name)=s3cr3t"))
    #expect(!hidden.contains("s3cr3t"))
    #expect(hidden != shown("\(name)=other"))
    #expect(shown(hidden) == hidden)
  }

  @Test(arguments: [
    ("bad a+b/c=é!", "bad REDACTED!"), ("a%2Bb%2fc%3D%C3%A9", "REDACTED"), ("%61%252Bb/c=é", "REDACTED"),
    ("a b/c=é", "REDACTED"), ("cut a+b/…", "cut REDACTED…"), ("cut a+b%2…", "cut REDACTED%2…"), ("a+b/d", "a+b/d"),
  ])
  func anEchoIsRemovedInAnySpelling(text: String, redacted: String) {
    #expect(Credentials(in: url("https://a.invalid"), apiKey: "a+b/c=é").redact(text) == redacted)
  }

  @Test func aPasswordTravelsAsAHeaderAndOnlyToItsOrigin() {
    let credentials = Credentials(in: url("https://me:p%40ss@a.invalid/f"), apiKey: nil)
    #expect(credentials.requestURL == url("https://a.invalid/f"))
    #expect(credentials.headers(for: url("https://a.invalid/2")) == ["Authorization": "Basic bWU6cEBzcw=="])
    #expect(credentials.headers(for: url("https://b.invalid/f")) == [:])
  }

  @Test func aKeyCannotInjectAHeader() async throws {
    let stubs = Stubs()
    let state = try await BreedRepository(world: .test(stubs: stubs), feed: .standard.withAPIKey("a\r\nb: c")).sync()
    #expect(state.error?.reason == .invalidRequest)
    #expect(stubs.requests.isEmpty)
  }

  @Test func aFeedNeverPrintsItsSecrets() {
    let feed = BreedFeed.url(url("https://me:hunter2@a.invalid/f")).withAPIKey("the-key")
    var text = "\(feed) \(String(reflecting: feed))"
    dump(feed, to: &text)
    #expect(text.contains("a.invalid"))
    #expect(!text.contains("hunter2"))
    #expect(!text.contains("the-key"))
  }
}
