import BreedFeatures

/// The modes of ``FileProbe`` for records.
///
/// `open` prints what the account has. `store` creates memos with a photo. `relate` also adds a remark on each, and sends
/// them until it is killed.
@available(iOS 17, macOS 14, *)
@MainActor struct RecordProbe {
  private struct Memo: Codable { var text: String, photo: RecordFile? }
  private struct Remark: Codable { var text: String, memo: RecordReference }

  let library: BreedLibrary

  func run(_ mode: String, names: [String]) async throws {
    let memos = library.records(of: Memo.self, at: "memos")
    if mode == "open" {
      let notes = library.records(of: Memo.self, at: "notes")
      return log(
        "\(library.changes.count) changes, \(notes.rows.count) rows, \(library.favorites.breeds.count) favourite")
    }
    let sender = mode == "relate" ? Task { await memos.run() } : nil
    for name in names {
      do {
        let photo = RecordFile(Data(repeating: 7, count: mode == "store" ? 100_000 : 5000), named: name + ".bin")
        let id = try memos.create(Memo(text: name, photo: photo))
        if sender != nil {
          try library.records(of: Remark.self, at: "remarks").create(Remark(text: name, memo: RecordReference(id)))
        }
        log("added \(name)")
      } catch let error as BreedError {
        return log("\(error.reason.rawValue) with \(memos.rows.count) pending")
      }
      await Task.yield()
    }
    await sender?.value
  }
}
