import TestSupport
import XCTest

/// The XCTest recipe of docs/stubs.md.
final class XCTestSample: XCTestCase {
  let stubs = Stubs()
  override func tearDownWithError() throws { try stubs.verify() }

  override func setUp() { stubs.startInterceptingSharedSession() }
  override func tearDown() { stubs.stopInterceptingSharedSession() }

  func testTheSharedSessionIsAnswered() async throws {
    stubs.on(.get("/users")).reply(.json("[]"))
    let (data, _) = try await URLSession.shared.data(from: url("https://api.invalid/users"))
    XCTAssertEqual(data.text, "[]")
  }
}
