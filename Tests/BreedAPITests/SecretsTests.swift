import TestSupport
import Testing

@testable import BreedAPI

@Suite struct SecretsTests {
  @Test(arguments: [
    ("https://me:hunter2@a.invalid/f?x=1#top", "https://a.invalid/f?x=1"),
    ("https://a.invalid/f?API_KEY=abc&limit=5", "https://a.invalid/f?API_KEY=REDACTED&limit=5"),
    ("https://a.invalid/f?k=the%2Dkey", "https://a.invalid/f?k=REDACTED"),
    ("file:///a/../b/./c.json", "file:///b/c.json"),
  ])
  func thePublicURLHoldsNoSecret(given: String, shown: String) {
    #expect(Secrets(in: url(given), apiKey: "the-key").publicURL.absoluteString == shown)
  }

  @Test func aPasswordTravelsAsAHeader() throws {
    let secrets = Secrets(in: url("https://me:p%40ss@a.invalid/f"), apiKey: nil)
    let request = try secrets.request(for: secrets.requestURL)
    #expect(request.url == url("https://a.invalid/f"))
    #expect(request.value(forHTTPHeaderField: "Authorization") == "Basic " + Data("me:p@ss".utf8).base64EncodedString())
  }

  @Test func aKeyCannotInjectAHeader() {
    #expect(throws: BreedError.self) {
      try Secrets(in: url("https://a.invalid"), apiKey: "a\r\nb: c").request(for: url("https://a.invalid"))
    }
  }

  @Test func aFeedNeverPrintsItsSecrets() {
    let feed = BreedFeed.url(url("https://me:hunter2@a.invalid/f")).withAPIKey("the-key")
    var text = "\(feed) \(String(reflecting: feed))"
    dump(feed, to: &text)
    #expect(text.contains("a.invalid") && !text.contains("hunter2") && !text.contains("the-key"))
  }
}
