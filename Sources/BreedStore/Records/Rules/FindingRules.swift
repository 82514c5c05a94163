import WebGroundwork

/// What the reads of a record's own URL and of its list show together. These are functions of their arguments alone.
///
/// In each of them, `failure` is the error of the record's own URL, or nil if that gave something other than the record.
enum FindingRules {
  private static let urlKeys: [String] = ["number", "iid", "index"]

  /// Whether the list is read in place of the record's own URL. Otherwise the attempt ends with the failure.
  ///
  /// A site may answer any unknown path with a web page, or redirect it to one. So only a status of 500 or more, or no
  /// answer, shows that the record may have a URL of its own that is worth another attempt.
  static func triesList(after failure: BreedError, isInList: Bool, needsWhole: Bool) -> Bool {
    guard failure.isServerError else { return failure.isRefusedRead || (failure.isSignInPage && isInList) }
    return failure.httpStatus.map { $0 < 500 || !needsWhole } ?? false
  }

  /// Whether the record may have no URL of its own, so that only the list without its filter shows that it is gone.
  static func mayHaveNoURL(after failure: BreedError?) -> Bool {
    failure.map { !isMissingRecord($0) && $0.httpStatus ?? 0 < 500 } ?? true
  }

  /// What the server says of the record, given what its list, which has this query, has shown.
  /// - Throws: The failure, if a later attempt may show more.
  static func finding(_ listed: RecordFinding, after failure: BreedError?, query: String) throws(BreedError)
    -> RecordFinding
  {
    guard let failure else { return listed }
    switch listed {
    case .found: return listed
    // A record that the list lacks may only have stopped matching the list's filter, so a server error at its own URL
    // is not taken as absence.
    case _ where failure.httpStatus ?? 0 >= 500: throw failure
    case .unknown where isMissingRecord(failure) && ListFilter(query: query).limit != nil: return .absent
    case .refused where !failure.isRefusedRead: throw failure
    case .absent, .unknown, .refused: return listed
    }
  }

  /// Whether a write to the URL with this segment may reach other records, so that the URL has to be read first.
  /// PostgREST changes each row that matches, and the URLs of Gitea and GitLab take a number that is not the id.
  /// With no `record`, as after a sign-out, the store cannot rule that out, or that the server has reused the id.
  static func mayReachOthers(at segment: String, in list: RecordAddress, record: RecordFields?) -> Bool {
    if list.conventions.isPostgREST, list.idKey != "id" { return true }
    guard Int(segment) != nil else { return false }
    guard let record else { return true }
    return list.segment == nil
      && urlKeys.contains { record[$0]?.scalarText.map { Int($0) != nil && $0 != segment } == true }
  }

  /// The key by which a URL has selected this record, if that is not the key of its id.
  static func otherKey(selecting record: ServerRecord, at segment: String) -> String? {
    guard let id = record.serverID?.scalarText, id != segment, Int(segment) != nil else { return nil }
    let keys = record.fields.filter { $1.scalarText == segment }.keys.sorted()
    return keys.first(where: urlKeys.contains) ?? keys.first
  }

  private static func isMissingRecord(_ failure: BreedError) -> Bool {
    failure.reason == .notFound && failure.isFromAPI
  }
}
