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
