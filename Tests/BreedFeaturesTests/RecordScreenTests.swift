import Observation
import TestSupport
import Testing

@testable import BreedFeatures

/// A list's screen recovers and is redrawn by itself.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordScreenTests {
  @Test(arguments: [403, 404])
  @available(iOS 17, macOS 14, *) func aRefusedListIsReadAgainAfterAWrite(status: Int) async throws {
    let app = try MemoApp()
    app.setNetwork { [server = app.server] request, _ in
      request.method == "GET" && (try? server.records(as: Memo.self)) == [] ? .status(status) : nil
    }
    let library = app.launch()
    let memos = library.memos()
    try await memos.show {
      #expect(memos.error?.httpStatus == status)
      if status == 404 {
        try memos.create(Memo(text: "a"))
      } else {
        try await library.repository.send(.post, "memos", json: Memo(text: "a"))
      }
      try await eventually { memos.error == nil && memos.texts == ["a"] }
    }
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aListThatNeedsASignInAsksAgainWhenAnotherReadSucceeds(isRenewed: Bool)
    async throws
  {
    let app = try MemoApp(["a"])
    app.setNetwork { request, _ in request.url.path == "/memos" ? .status(401) : nil }
    let library = app.launch()
    let memos = library.memos()
    try await memos.show {
      let count = app.stubs.requests.count
      if isRenewed { app.setNetwork() }
      _ = try await library.repository.fetch(Memo.self, at: "memos/1")
      try await eventually {
        app.stubs.requests.count == count + 2 && !memos.loop.isLoading && library.status.needsSignIn != isRenewed
      }
      #expect(memos.texts == (isRenewed ? ["a"] : []) && (memos.error == nil) == isRenewed)
    }
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aRunningDetailFollowsWhatItsListHasRead(isDeleted: Bool) async throws {
    let app = try MemoApp(["Tom", "other"])
    let (library, memos) = await app.open()
    let detail = library.record(of: Memo.self, at: "memos/1")
    app.server.update(id: 1, ["text": "Tim"])
    let screen = Task { await detail.run() }
    defer { screen.cancel() }
    try await eventually { detail.row?.value.text == "Tim" && !detail.loop.isLoading }
    if isDeleted { app.server.remove(id: 1) } else { app.server.update(id: 1, ["text": "Max"]) }
    await memos.refresh()
    try await eventually { detail.row?.value.text == (isDeleted ? nil : "Max") }
  }

  @Test @available(iOS 17, macOS 14, *) func aViewIsRedrawnIfOpeningAListUpdatesOneThatItHasRead() async throws {
    let app = try MemoApp(["a"])
    let ((library, memos), other) = await (app.open(), app.open().1)
    try await library.recordQueue.reload()
    try other.create(Memo(text: "b"))
    let isRedrawn = Locked(false)
    let texts = withObservationTracking {
      (memos.texts, library.memos(["tag": "x"]).texts).0
    } onChange: {
      isRedrawn.withLock { $0 = true }
    }
    #expect(texts == ["a"] && memos.texts == ["a", "b"])
    try await eventually { isRedrawn.value }
  }
}
