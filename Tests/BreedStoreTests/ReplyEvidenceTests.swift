import TestSupport
import Testing

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct ReplyEvidenceTests {
  private func request(to wire: Wire, with repository: BreedRepository) -> Request {
    repository.backend.request(for: wire["/notes"], retry: .off, since: repository.generation)
  }

  @Test(arguments: [
    ("\u{FEFF}\n <!DOCTYPE html><title>Sign in</title>", "application/json", true), ("<HTML>", "text/plain", true),
    ("<span>Sign in</span>", "text/html; charset=utf-8", true), ("<h1>Sign in</h1>", "text/plain", true),
    (#"{"text": "<html>"}"#, "text/html", false), ("", "text/html", false), ("OK", "text/html", false),
    ("<note><id>1</id></note>", "application/xml", false),
  ])
  func aWebPageIsKnownByItsStart(body: String, type: String, isPage: Bool) async throws {
    let wire = try Wire("socket") { _ in Answer(headers: ["Content-Type": type], body: Data(body.utf8)) }
    let repository = wire.repository()
    #expect(try await repository.pipeline.send(request(to: wire, with: repository)).isWebPage == isPage)
  }

  @Test(arguments: [
    (#"{"success": false, "message": "Full."}"#, "Full."), (#"{"ok": false}"#, #""ok" says "false""#),
    (#"{"error": "The key a-long-secret-key is spent."}"#, "is spent"), (#"{"id": 1, "error": null}"#, nil),
    (#"[{"error": "a"}]"#, nil), ("", nil),
  ])
  func aSuccessMayReportAnError(body: String, quote: String?) async throws {
    let wire = try Wire("socket") { _ in Answer(status: 201, body: Data(body.utf8)) }
    let repository = wire.repository(.url(wire["/breeds"]).withAPIKey("a-long-secret-key"))
    let request = request(to: wire, with: repository)
    let error = try await repository.pipeline.reportedError(in: repository.pipeline.send(request), to: request)
    #expect((error == nil) == (quote == nil))
    guard let quote, let found = error else { return }
    #expect(found.message.contains(quote) && found.httpStatus == 201 && found.isRefusal)
    #expect(!(found.message + String(decoding: found.body ?? Data(), as: UTF8.self)).contains("secret"))
    #expect(BreedError(code: found.code, reason: found.reason, message: "", httpStatus: 201).isRefusal)
  }

  @Test(arguments: Wire.kinds, [true, false]) func a403CanMeanThatTheLoginHasEnded(kind: String, isLimit: Bool)
    async throws
  {
    let wire = try Wire(kind) { _ in Answer(status: 403, headers: isLimit ? ["Retry-After": "9"] : [:]) }
    var options = BreedRepository.Options(retry: .off)
    options.conventions.forbiddenMeansSignIn = true
    let repository = BreedRepository(world: wire.world, options: options)
    let error = try #require(await #expect(throws: BreedError.self) { try await repository.send(.post, "notes") })
    #expect(error.needsSignIn != isLimit && !error.isRefusal)
    #expect(repository.pipeline.reachability.state.needsSignIn != isLimit)
  }

  @Test(arguments: [nil, 200, 302, 403]) func aSignInPageIsNoRefusal(status: Int?) {
    let error = BreedError.signInPage("Sign in.", httpStatus: status)
    #expect(error.needsSignIn && !error.isRefusal)
  }

  @Test(arguments: Wire.kinds) func aRequestHasItsFurtherHeaders(kind: String) async throws {
    let wire = try Wire(kind) { _ in Answer(status: 204) }
    let repository = wire.repository()
    var request = request(to: wire, with: repository)
    request.headers = ["Cache-Control": "no-cache"]
    _ = try await repository.pipeline.send(request)
    #expect(wire.requests.map { $0.headers["cache-control"] } == ["no-cache"])
  }
}
