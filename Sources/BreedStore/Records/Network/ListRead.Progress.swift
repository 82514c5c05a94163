import WebGroundwork

extension ListRead {
  /// What the pages so far have shown.
  struct Progress: Sendable {
    var pager: Pager
    let rule: BreedFeed.Format.Paging.Rule?
    /// When its first page was requested.
    let start: ReadStamp
    var rows: [RowID] = []
    var rowSet: Set<RowID> = []
    var segments: Set<String> = []
    var firstPage: Set<String> = []
    var pageDigests: Set<Int> = []
    var requestCount: Int = 0
    var total: Int?
    /// Whether the first reply had no paging information.
    var wasFirstSilent: Bool = false
    /// True while no page has had any paging information.
    var isSilent: Bool = true
    /// The id of the record that followed the last page's last record in the previous read. The next page should have
    /// it.
    var expectedNext: String?
    var hasShifted: Bool = false
    /// Whether a page has repeated a record although the total has stayed the same, as when the list's order has ties.
    var hasOverlapped: Bool = false
    var isLagging: Bool = false
    /// When the oldest of the pages that an HTTP cache served was made; nil if no page came from a cache.
    var cachedAt: Date?
    /// Why the server may have records that are not here.
    var problem: String?
    var hasEnded: Bool = false
    /// Whether it has ended where the list does, with nothing left out.
    var isWhole: Bool = false

    var pageSize: Int { firstPage.count }
    /// The same for all reads that give the same records, in any order.
    var idDigest: String { String(segments.reduce(0) { $0 ^ Digest.of($1) }, radix: 36) }

    /// Whether the app's own limit may have cut a list that has no way to ask for more.
    func fillsLimit(of address: RecordAddress) -> Bool {
      isSilent && ListFilter(query: address.query).limit == segments.count
    }

    /// Takes in a page, and returns its records that no earlier page had.
    mutating func add(_ page: RecordEndpoint.Page, idKey: String) throws -> [ServerRecord] {
      let ids = page.records.map(\.segment)
      // A server that pages only when asked gives its first reply again, in pages of another size.
      let isPagedAnew = wasFirstSilent && page.hints?.isSilent == false
      let hasRepeat = ids.contains { segments.contains($0) && !(isPagedAnew && firstPage.contains($0)) }
      let new = page.records.filter { segments.insert($0.segment).inserted }
      if requestCount == 0 { (firstPage, wasFirstSilent) = (segments, page.hints?.isSilent == true) }
      requestCount += 1
      // A server that counts from 1 repeats its first page as page 1, which does not mean that the list has shifted.
      let isRepeatedWhole = !pageDigests.insert(ids.hashValue).inserted || firstPage.isSuperset(of: ids)
      let stated = page.hints?.total?.value
      if (hasRepeat && !isRepeatedWhole) || (total ?? stated != stated ?? total && page.count > 0) { hasShifted = true }
      if hasRepeat, !isRepeatedWhole, total == stated { hasOverlapped = true }
      total = page.count > 0 ? stated ?? total : total ?? stated
      if page.records.count < page.count {
        problem = "A record was left out, as it has no \"\(idKey)\". Name its id with `idKey:`."
      }
      guard let hints = page.hints else {
        pager.end()
        return new
      }
      isSilent = isSilent && hints.isSilent
      do {
        let newCount = new.isEmpty ? 0 : new.count + page.count - page.records.count
        try pager.add(count: page.count, newCount: newCount, hints: hints, base: page.url)
      } catch {
        problem = error.message
      }
      if case .offset(let name) = rule, pager.ignoresOffset, isSilent, segments == firstPage, pageSize.isMultiple(of: 5)
      {
        problem = "The server ignores \"\(name)\", so the list may be cut. It may need a page size in `query:`."
      }
      return new
    }
  }
}
