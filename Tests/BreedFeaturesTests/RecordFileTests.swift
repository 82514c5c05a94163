import TestSupport
import Testing

@testable import BreedFeatures
@testable import BreedStore

/// A file is stored with its change, and is sent as multipart.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordFileTests {
  let bytes: Data = png(7, size: 20_000)
  /// A part of the file that fits in one page of the database.
  let piece: Data = Data(repeating: 7, count: 200)
  var photo: RecordFile { RecordFile(bytes, named: "tom.png") }

  @Test
  @available(iOS 17, macOS 14, *) func aFileSurvivesALaunchFollowsItsCreateAndIsNotSentAgain() async throws {
    let app = try MemoApp()
    try app.launch().memos().create(Memo(text: "Tom", photo: photo))
    let library = app.launch()
    let memos = library.memos()
    #expect(memos.rows.map(\.value.photo?.name) == ["tom.png"] && memos.rows.first?.value.photo?.url == nil)
    await library.flush()
    try memos.rename("Tom", to: "Thomas")
    await library.flush()
    #expect(app.writes == ["POST /memos {'text':'Tom'}", "PATCH /memos/1 upload", "PATCH /memos/1 {'text':'Thomas'}"])
    #expect(app.stubs.requests.contains { $0.body.range(of: bytes) != nil })
    #expect(memos.rows.map(\.value) == app.memos && memos.rows.first?.value.photo?.url != nil)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func theLocalBytesAreThePhotoBeforeAndAfterTheUpload(isSent: Bool) async throws {
    let app = try MemoApp()
    try app.launch().memos().create(Memo(text: "Tom", photo: photo))
    if isSent { await app.launch().flush() }
    app.goOffline()
    let library = app.launch()
    let shown = library.photo(of: try #require(library.memos().rows.first?.value.photo))
    let screen = Task { await shown.run() }
    defer { screen.cancel() }
    try await eventually { shown.data != nil || shown.error != nil }
    #expect(shown.data == bytes)
  }

  @Test @available(iOS 17, macOS 14, *) func aLinkThatIsGivenAgainShowsItsNewFile() async throws {
    let app = try MemoApp(["1", "2"])
    app.setNetwork { request, _ in
      let id = request.url.lastPathComponent
      return request.isUpload ? .quoted("{'id': \(id), 'text': '\(id)', 'photo': '/media/a.png'}") : nil
    }
    let (library, memos) = await app.open()
    for mark: UInt8 in [1, 2] {
      let id = try memos.id("\(mark)")
      try memos.update(id) { $0.photo = RecordFile(png(mark), named: "a.png") }
      await library.flush()
      let shown = library.photo(of: try #require(memos.row(id)?.value.photo))
      await shown.load()
      #expect(shown.data == png(mark) && library.changes.isEmpty)
    }
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aRefusedCreateIsTriedOnceWithItsFile(needsFile: Bool) async throws {
    let app = try MemoApp()
    app.server.validate {
      needsFile && $0["photo"] != nil ? [:] : [$0["photo"] == nil ? "photo" : "text": ["Required."]]
    }
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "Tom", photo: photo))
    await app.settle(library)
    #expect(app.writes == ["POST /memos {'text':'Tom'}", "POST /memos upload"])
    #expect(library.changes.map(\.error?.httpStatus) == (needsFile ? [] : [422]))
    #expect(app.memos.map(\.photo?.name) == (needsFile ? ["tom.png"] : []) && memos.rows.count == 1)
    #expect(Set(app.stubs.requests.compactMap { $0.header("Idempotency-Key") }).count == 2)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aLostReplyToAnUploadMakesOneRecordWithItsFile(needsFile: Bool) async throws {
    let app = try MemoApp(["a"])
    app.server.validate { needsFile && $0["photo"] == nil ? ["photo": ["Required."]] : [:] }
    let ((library, memos), isLost) = (await app.open(), Locked(false))
    app.setNetwork { request, serve in
      let reply = serve()
      return request.isUpload && !isLost.withLock({ exchange(&$0, with: true) }) ? .lostReply : reply
    }
    try memos.create(Memo(text: "Tom", photo: photo))
    await app.settle(library)
    #expect(app.memos.map(\.photo?.name) == [nil, "tom.png"] && memos.rows.map(\.value) == app.memos)
    #expect(library.changes.isEmpty)
  }

  @Test(arguments: [200, 400, 422], [false, true])
  @available(iOS 17, macOS 14, *) func anUploadWithNoEffectIsSentOnceMoreAsAPostThatNamesItsMethod(
    status: Int, helps: Bool
  ) async throws {
    let app = try MemoApp(["Tom"])
    let (library, memos) = await app.open()
    try memos.update(memos.id("Tom")) { $0.photo = photo }
    app.setNetwork { request, _ in
      let isSpoofed = request.method == "POST" && request.text.contains("name=\"_method\"\r\n\r\nPATCH\r\n")
      if isSpoofed { return helps ? .quoted("{'id': 1, 'text': 'Tom', 'photo': 'a/1.png'}") : .status(405) }
      return .quoted("{'id': 1, 'text': 'Tom', 'photo': null}", status: request.isUpload ? status : 200)
    }
    await app.settle(library)
    #expect(app.writes == ["PATCH /memos/1 upload", "POST /memos/1 upload"])
    let row = try memos.rows.at(0)
    #expect(row.value.photo?.name == (helps ? "1.png" : "tom.png") && (row.error == nil) == helps)
    #expect(helps || (status == 200 ? row.error?.reason == .notSaved : row.error?.httpStatus == status))
  }

  @Test
  @available(iOS 17, macOS 14, *) func anUploadFollowsTheConventionsAndAClearedFileIsSentAsJSON() async throws {
    var conventions = BreedRepository.Conventions()
    (conventions.wrapper, conventions.updates) = ("memo", .put)
    let app = try MemoApp(["Tom"])
    let (library, memos) = await app.open(conventions)
    let id = try memos.id("Tom")
    for file in [photo, nil] {
      try memos.update(id) { $0.photo = file }
      app.server.update(id: 1, ["photo": file == nil ? "tom.png" : nil])
      app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'Tom', 'photo': \(file == nil ? "null" : "'tom.png'")}"))
      await library.flush()
    }
    let upload = try app.stubs.requests.filter(\.isUpload).at(0).text
    #expect(upload.contains(#"name="memo[photo]"; filename="tom.png""#) && upload.contains(#"name="memo[text]""#))
    #expect(app.writes == ["PUT /memos/1 upload", "PUT /memos/1 {'memo':{'id':1,'photo':null,'text':'Tom'}}"])
  }

  @Test(arguments: ["sent", "discarded", "deleted", "replaced", "cleared", "removed"], [false, true])
  @available(iOS 17, macOS 14, *) func aFileLeavesTheDiskWithItsChange(end: String, isCreate: Bool) async throws {
    let app = try MemoApp(["Tom"])
    let (library, memos) = await app.open()
    let id = try isCreate ? memos.create(Memo(text: "Kit")) : memos.id("Tom")
    // A file that is no image does not become a cached photo.
    try memos.update(id) { $0.photo = RecordFile(bytes.dropFirst(), named: "a.bin") }
    #expect(try app.stores(piece))
    switch end {
    case "sent": await library.flush()
    case "discarded": try library.discard(library.changes.at(0))
    case "deleted":
      try memos.delete(id)
      if !isCreate { await library.flush() }
    case "removed": try library.removeUserData()
    default: try memos.update(id) { $0.photo = end == "cleared" ? nil : RecordFile(png(1), named: "b.png") }
    }
    #expect(try !app.stores(piece))
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFileThatTwoRecordsShareStaysUntilBothAreSent() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    let first = try memos.create(Memo(text: "Tom", photo: photo))
    try memos.create(Memo(text: "Kit", photo: memos.row(first)?.value.photo))
    await library.flush()
    #expect(app.memos.map(\.photo?.name) == ["tom.png", "tom.png"] && library.changes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFileThatCannotBeSentIsRefusedAndChangesNothing() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    let large = RecordFile(Data(count: 25 << 20 + 1), named: "a.mov")
    let errors = [
      #expect(throws: BreedError.self) { try memos.create(Memo(text: "Tom", photo: large)) },
      #expect(throws: BreedError.self) {
        try library.records(of: [String: [RecordFile]].self, at: "a").create(["all": [photo]])
      },
      await #expect(throws: BreedError.self) {
        try await library.repository.send(.post, "memos", json: ["photo": photo])
      },
    ]
    #expect(errors.map { $0?.reason } == [.tooLarge, .invalidRequest, .invalidRequest])
    #expect(library.changes.isEmpty && app.writes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aLargeFileHasALongerDeadline() async throws {
    let (app, gate) = (try MemoApp(["Tom"]), Stubs.Gate())
    let (library, memos) = await app.open()
    try memos.update(memos.id("Tom")) { $0.photo = RecordFile(Data(count: 3 << 20), named: "a.mov") }
    app.setNetwork { request, _ in
      request.isUpload ? .quoted("{'id': 1, 'text': 'Tom', 'photo': 'a.mov'}").held(by: gate) : nil
    }
    let flush = Task { await library.flush() }
    try await eventually { app.writes.count == 1 }
    app.wait(59)
    gate.open()
    await flush.value
    #expect(library.changes.isEmpty && app.writes.count == 1)
  }

  @Test
  @available(iOS 17, macOS 14, *) func anUploadThatIsAlwaysCutOffLetsOthersPassAndThenFails() async throws {
    let app = try MemoApp(["Tom"])
    let (library, memos) = await app.open()
    app.setNetwork { request, _ in request.isUpload ? .lostReply : nil }
    try memos.update(memos.id("Tom")) { $0.photo = photo }
    try memos.create(Memo(text: "Later"))
    for _ in 0..<14 {
      await library.flush()
      app.wait(600)
    }
    #expect(app.texts == ["Tom", "Later"] && memos.reasons == [.serverError, nil])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFieldThatTheServerDropsDoesNotCostTheFile() async throws {
    let app = try MemoApp(["Tom"])
    let (library, memos) = await app.open()
    app.setNetwork { request, _ in
      request.isUpload || request.url.path == "/memos" ? nil : .quoted("{'id': 1, 'text': 'Tom', 'tag': null}")
    }
    try memos.update(memos.id("Tom")) { ($0.tag, $0.photo) = ("dropped", photo) }
    await app.settle(library)
    #expect(app.memos.map(\.photo?.name) == ["tom.png"] && memos.reasons == [.notSaved])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aRefusedCreateDoesNotReplaceTheFileOfARecordWithItsName() async throws {
    let app = try MemoApp(["Tom"])
    app.setNetwork { request, _ in request.method == "POST" ? .text("Duplicate", status: 409) : nil }
    let library = app.launch()
    try library.memos().create(Memo(text: "Tom", photo: photo))
    await app.settle(library)
    #expect(app.memos == [Memo(text: "Tom")] && library.changes.map(\.error?.httpStatus) == [409])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aCopyOfARecordSendsItsFilesLink() async throws {
    let app = try MemoApp(["Tom"])
    app.server.update(id: 1, ["photo": "https://a.invalid/a.png"])
    let (library, memos) = await app.open()
    try memos.create(memos.rows.at(0).value)
    await library.flush()
    #expect(app.memos.map(\.photo?.name) == ["a.png", "a.png"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aSenderThatWasSuspendedDoesNotFinishACreateTwice() async throws {
    let (app, gate) = (try MemoApp(), Stubs.Gate())
    let (slow, memos) = await app.open()
    app.setNetwork { request, serve in
      request.method == "POST"
        ? serve().held(by: gate) : request.method == "GET" ? nil : .error(.notConnectedToInternet)
    }
    let id = try memos.create(Memo(text: "Tom", photo: photo))
    let first = Task { await slow.flush() }
    try await eventually { app.texts == ["Tom"] }
    try slow.repository.records.write { $0.editor.header.claim = nil }
    await app.launch().flush()
    try memos.update(id) { $0.tag = "later" }
    gate.open()
    await first.value
    app.setNetwork()
    await app.settle(slow)
    #expect(app.memos.map { [$0.tag, $0.photo?.name] } == [["later", "tom.png"]])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aLaterFileReplacesOneWhoseUploadIsCutOff() async throws {
    let app = try MemoApp(["Tom"])
    let (library, memos) = await app.open()
    app.setNetwork { request, _ in request.isUpload && request.text.contains("tom.png") ? .lostReply : nil }
    try memos.update(memos.id("Tom")) { $0.photo = photo }
    await library.flush()
    try memos.update(memos.id("Tom")) { $0.photo = RecordFile(Data([1]), named: "small.png") }
    await app.settle(library)
    #expect(app.memos.map(\.photo?.name) == ["small.png"] && library.changes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFileThatIsRemovedAfterItsUploadLostItsReplyIsRemovedOnTheServer() async throws {
    let app = try MemoApp(["Tom"])
    let (library, memos) = await app.open()
    try memos.update(memos.id("Tom")) { $0.photo = photo }
    app.answerNextWrite(with: .lostReply, hasEffect: true)
    await library.flush()
    try memos.update(memos.id("Tom")) { $0.photo = nil }
    app.wait(61)
    await app.settle(library)
    #expect(app.memos == [Memo(text: "Tom")] && library.changes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aLostCreateDoesNotTakeARecordThatDiffersOnlyInItsFile(isRequired: Bool)
    async throws
  {
    struct Picture: Codable {
      var album = "k3x9a1b7c2d8e4f"
      var photo: RecordFile?
    }
    let app = try MemoApp()
    let library = app.launch()
    try library.records(of: Picture.self, at: "memos").create(Picture(photo: RecordFile(Data([1]), named: "a.jpg")))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else { return nil }
      guard request.isUpload || !isRequired else { return .status(400) }
      server.insert(["album": JSON.text("k3x9a1b7c2d8e4f"), "photo": .text("theirs.jpg")])
      return .lostReply
    }
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == [.unconfirmed] && !app.writes.contains { $0.hasPrefix("PATCH") })
  }

  @Test(arguments: ["another device's link", "a signed link", "no record", "no link"])
  @available(iOS 17, macOS 14, *) func anUploadThatPHPIgnoresIsSentAgainWhateverItsReplyHas(reply: String) async throws
  {
    let app = try MemoApp(["Tom"])
    app.server.update(id: 1, ["photo": "old.png?sig=1"])
    let (library, memos) = await app.open()
    if reply == "another device's link" { app.server.update(id: 1, ["photo": "theirs.png"]) }
    try memos.update(memos.id("Tom")) { $0.photo = photo }
    app.setNetwork { request, _ in
      guard request.isUpload else { return nil }
      guard request.method == "PATCH" else { return .quoted("{'id': 1, 'text': 'Tom', 'photo': 'mine.png'}") }
      if reply == "no link" { return .quoted("{'id': 1, 'text': 'Tom'}") }
      let link = reply == "a signed link" ? "old.png?sig=2" : "theirs.png"
      return reply == "no record" ? .status(204) : .quoted("{'id': 1, 'text': 'Tom', 'photo': '\(link)'}")
    }
    await app.settle(library)
    #expect(memos.rows.map(\.value.photo?.name) == ["mine.png"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func theFieldErrorsOfPHPsPostAreShown() async throws {
    let app = try MemoApp(["Tom"])
    let (library, memos) = await app.open()
    try memos.update(memos.id("Tom")) { $0.photo = photo }
    app.setNetwork { request, _ in
      guard request.isUpload else { return nil }
      return request.method == "PATCH"
        ? .quoted("{'id': 1, 'text': 'Tom', 'photo': null}")
        : .quoted("{'errors': {'photo': ['No image.']}}", status: 422)
    }
    await app.settle(library)
    #expect(memos.rows.first?.error?.messages(for: "photo") == ["No image."])
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateWithARequiredFileNamesAListAsPHPReadsIt() async throws {
    struct Picture: Codable {
      var tags = ["a"]
      var photo: RecordFile?
    }
    let app = try MemoApp()
    let library = app.launch()
    try library.records(of: Picture.self, at: "memos").create(Picture(photo: photo))
    app.setNetwork { request, _ in
      guard request.method == "POST" else { return nil }
      if request.text.contains("name=\"tags[]\"") { return .quoted("{'id': 1, 'tags': ['a'], 'photo': 'a.png'}") }
      return .quoted("{'errors': {'\(request.isUpload ? "tags" : "photo")': ['Is invalid.']}}", status: 422)
    }
    await app.settle(library)
    #expect(library.changes.isEmpty && app.writes.count == 3)
  }

  @Test @available(iOS 17, macOS 14, *) func aDefaultFileThatTheCreatesReplyLacksIsNotTakenForTheUpload() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "Tom", photo: photo))
    app.setNetwork { request, _ in
      guard request.url.path == "/memos/1" else { return nil }
      return .quoted("{'id': 1, 'text': 'Tom', 'photo': '\(request.method == "POST" ? "mine" : "default").png'}")
    }
    await app.settle(library)
    #expect(memos.rows.map(\.value.photo?.name) == ["mine.png"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anUploadThatIsOnlyAcknowledgedFailsIfTheRecordHasNoFile() async throws {
    let app = try MemoApp(["Tom"])
    let (library, memos) = await app.open()
    try memos.update(memos.id("Tom")) { $0.photo = photo }
    app.setNetwork { request, _ in
      request.method == "GET"
        ? .quoted("{'id': 1, 'text': 'Tom', 'photo': null}") : .status(request.method == "POST" ? 404 : 204)
    }
    await app.settle(library)
    #expect(memos.reasons == [.notSaved])
  }

  @Test(arguments: [nil, "profile"])
  @available(iOS 17, macOS 14, *) func anUploadToANamedRecordIsNotRepeatedAsAPostOnAGuess(wrapper: String?) async throws
  {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      request.isUpload && wrapper != nil ? .status(422) : .quoted("{'id': 1, 'text': 'a'}")
    }
    var conventions = BreedRepository.Conventions()
    conventions.wrapper = wrapper
    let library = app.launch(conventions)
    let profile = library.record(of: Memo.self, at: "profile")
    await profile.refresh()
    try profile.update { $0.photo = RecordFile(Data("bytes".utf8), named: "me.jpg") }
    await library.flush()
    #expect(app.writes == ["PATCH /profile upload"])
  }

  @Test(arguments: ["answered", "reply lost", "reply lost, then edited", "request lost"])
  @available(iOS 17, macOS 14, *) func aDictionaryIsPutBackOnlyIfAnUploadHasEmptiedIt(upload: String) async throws {
    struct Cat: Codable { var meta: [String: String], photo: RecordFile? }
    let app = try MemoApp()
    app.setNetwork { [server = app.server] request, serve in
      guard request.isUpload else { return nil }
      guard request.method == "PATCH" else { return .status(405) }
      server.update(id: 1, ["meta": [String: String]()])
      guard upload != "answered", app.writes.count == 2 else { return nil }
      if upload != "request lost" { _ = serve() }
      return .lostReply
    }
    let library = app.launch()
    let cats = library.records(of: Cat.self, at: "memos")
    let id = try cats.create(Cat(meta: ["allergy": "fish"], photo: photo))
    await library.flush()
    var meta = upload == "request lost" ? [:] : ["allergy": "fish"]
    if upload.hasSuffix("edited") {
      try cats.update(id) { $0.meta["vet"] = "Lee" }
      meta["vet"] = "Lee"
    }
    app.wait(61)
    await app.settle(library)
    #expect(
      try app.server.records(as: Cat.self).map(\.meta) == [meta] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aListThatAnUploadHasCutToItsLastElementIsPutBack() async throws {
    struct Cat: Codable { var days: [Int] }
    let app = try MemoApp(["a"])
    app.server.update(id: 1, ["days": [1, 3, 5]])
    let (library, memos) = await app.open()
    app.setNetwork { [server = app.server] request, _ in
      if request.isUpload { server.update(id: 1, ["days": 5]) }
      return nil
    }
    try memos.update(memos.id("a")) { $0.photo = photo }
    await app.settle(library)
    #expect(try app.server.records(as: Cat.self).map(\.days) == [[1, 3, 5]] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aRefusedUploadDoesNotPutBackADictionaryLater() async throws {
    let app = try MemoApp()
    app.server.insert(["text": JSON.text("a"), "shared": .object(["bob": .text("write")])])
    let (library, memos) = await app.open()
    try memos.update(memos.id("a")) { $0.photo = photo }
    app.answerNextWrite(with: .status(413))
    await library.flush()
    app.server.update(id: 1, ["shared": [String: String]()])
    try memos.retry(memos.id("a"))
    await app.settle(library)
    #expect(library.changes.isEmpty && !app.writes.contains { $0.contains("bob") })
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func anIgnoredUploadIsNotSavedAlsoAfterALostRequest(isReplacedFirst: Bool)
    async throws
  {
    let app = try MemoApp()
    app.server.insert(["text": "a", "photo": "old.jpg"])
    let (library, memos) = await app.open()
    try memos.update(memos.id("a")) { $0.photo = photo }
    if isReplacedFirst { app.server.update(id: 1, ["photo": "theirs.jpg"]) }
    app.setNetwork { [server = app.server] request, _ in
      guard request.isUpload else { return nil }
      server.update(id: 1, ["photo": "theirs.jpg"])
      return app.writes.count == 1 ? .lostReply : .quoted("{'id': 1, 'text': 'a', 'photo': 'theirs.jpg'}")
    }
    await app.settle(library)
    #expect(memos.reasons == [.notSaved])
  }
}
