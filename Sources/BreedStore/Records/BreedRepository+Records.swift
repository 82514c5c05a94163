import WebGroundwork

extension BreedRepository {
  /// The names of the cookies that the account has now, if it has a scope.
  package nonisolated var cookieNames: [String] { pipeline.cookieNames }

  package nonisolated func address(
    ofListAt path: Path, query: [String: String], itemPath: Path?, itemsAt: String?, paging: BreedFeed.Format.Paging?,
    idKey: String, isOnDemand: Bool, conventions: Conventions?
  ) throws(BreedError) -> RecordAddress {
    let conventions = conventions ?? options.conventions
    // If the id is named like a reference, a filter by another one may be the rest of a join table's key. A write
    // without that filter could reach another row, so it is kept unless the app says where each record is.
    let isJoin = conventions.isPostgREST && idKey.relationName != nil && itemPath == nil
    let identifying = query.filter { isJoin && $0 != idKey && $0.relationName != nil && $1.hasPrefix("eq.") }
      .merging(Self.languageItems(in: query)) { $1 }
    return RecordAddress(
      link: try link(for: path, query: query), postLink: try link(for: path, query: identifying),
      itemsLink: try link(for: itemPath ?? path, query: identifying),
      itemsAt: itemsAt, paging: paging?.rule, idKey: idKey, isOnDemand: isOnDemand,
      conventions: conventions, language: options.language)
  }

  /// The address of one record. It belongs to the list above it, under the last segment of its path.
  package nonisolated func address(
    ofRecordAt path: Path, query: [String: String], idKey: String, conventions: Conventions?
  )
    throws(BreedError) -> RecordAddress
  {
    let (own, conventions) = (try link(for: path), conventions ?? options.conventions)
    let ownPath = own.prefix { $0 != "?" }
    let slash = ownPath.hasSuffix("/") ? "/" : ""
    let trimmed = ownPath.dropLast(slash.count)
    var segment = trimmed.split(separator: "/").dropFirst(2).last.map(String.init) ?? ""
    var items = trimmed.dropLast(segment.count + 1) + slash + own.dropFirst(ownPath.count)
    var query = query
    if conventions.isPostgREST, let filter = query[idKey] ?? URL(string: own)?.queryValue(idKey),
      filter.hasPrefix("eq.")
    {
      query[idKey] = nil
      (segment, items) = (String(filter.dropFirst(3)).asSegment, ownPath)
    }
    guard let id = segment.removingPercentEncoding, !id.isEmpty else {
      throw BreedError(.invalidRequest, "The path of a record must end with its id, or with a name such as `me`.")
    }
    // A record with a name or a date in place of an id, such as `settings?cat=1`, is another record under another
    // query.
    let isNamed = !id.contains(where: \.isNumber) || [id, id + "-01"].contains { JSON.date(in: $0) != nil }
    let isChosenByQuery = isNamed && RowID(name: id) == nil && !conventions.isPostgREST
    let identifying = isChosenByQuery ? query : Self.languageItems(in: query)
    if !identifying.isEmpty { items = try link(for: Path(verbatim: String(items)), query: identifying)[...] }
    query = query.filter { identifying[$0.key] == nil }
    var address = RecordAddress(
      link: "", postLink: String(items), itemsLink: String(items), segment: id, idKey: idKey, conventions: conventions,
      language: options.language)
    address.isChosenByQuery = isChosenByQuery
    address.link = try link(for: Path(verbatim: address.itemLink(id)), query: query)
    return address
  }

  /// The coding of the records at an address, which may have conventions of its own.
  package nonisolated func coding(of address: RecordAddress) -> JSONCoding {
    var coding = backend.coding
    coding.conventions = address.conventions
    return coding
  }

  /// Where a file is that the server names by a link, or by a path on its own host.
  package nonisolated func link(toFile text: String) -> URL? {
    URL(link: text, relativeTo: text.hasPrefix("/") ? backend.credentials.requestURL : nil).flatMap {
      $0.isWebLink ? $0 : nil
    }
  }

  /// Stores the spellings of keys in the account's own file. This deliberately starts no takeover of a former account's
  /// data, since a repository that only sends requests may belong to a guest who is signing in.
  nonisolated func storeKeySpellings() {
    guard let store = accountData.store else { return }
    backend.coding.spellings.attach {
      (try? store.read { try RecordTables($0).keySpellings() }) ?? [:]
    } save: { [accountData] spellings in
      try? store.write { database in
        try accountData.requireOpen()
        try accountData.requireSignIn(in: store, database)
        try RecordTables(database).save(keySpellings: spellings)
      }
    }
  }

  /// Returns the request with the server's ids in place of those of rows, in its URL and in a body of JSON or a form.
  nonisolated func replacingRowIDs(in original: URLRequest) throws -> URLRequest {
    var request = original
    request.url = try original.url.map(replacingRowIDs)
    // URLSession sends a body with no type as a form.
    let type = original.value(forHTTPHeaderField: "Content-Type") ?? "urlencoded"
    guard var body = original.httpBody, ["row~", "row%7"].contains(where: { body.range(of: Data($0.utf8)) != nil })
    else { return request }
    if let json = JSON(withinLimits: body) {
      let replaced = try json.replacingRowIDs(by: records.requireServerID)
      if replaced != json { request.httpBody = replaced.data }
    } else if type.contains("urlencoded"), let form = String(data: body, encoding: .utf8) {
      let items = try form.components(separatedBy: "&").map { item in
        let (name, escaped) = item.keyAndValue
        let value = JSON.text(escaped.replacingOccurrences(of: "+", with: " ").removingPercentEncoding ?? "")
        let replaced = try value.replacingRowIDs(by: records.requireServerID)
        return replaced == value ? item : name + "=" + (replaced.scalarText ?? "").asSegment
      }
      if case let replaced = items.joined(separator: "&"), replaced != form { request.httpBody = Data(replaced.utf8) }
    } else if type.contains("multipart") {
      // Only a whole part is replaced, since a file may have an id in it.
      func field(_ text: String) -> Data { Data("\r\n\r\n\(text)\r\n--".utf8) }
      for row in RowID.all(in: String(decoding: body, as: UTF8.self)) {
        guard let range = body.range(of: field(row.name)) else { continue }
        body.replaceSubrange(range, with: field(try records.requireServerID(of: row).scalarText ?? ""))
      }
      request.httpBody = body
    }
    return request
  }

  nonisolated func replacingRowIDs(in url: URL) throws(BreedError) -> URL {
    let link = url.absoluteString
    do {
      let replaced = try link.replacingRowIDs(by: records.requireServerID)
      return replaced == link ? url : URL(string: replaced) ?? url
    } catch {
      throw error as? BreedError ?? .unknownReference
    }
  }

  /// The items of a query that choose a translation. Each translation is a record of its own, and is written with them.
  private static func languageItems(in query: [String: String]) -> [String: String] {
    query.filter { ["locale", "lang"].contains($0.key) }
  }

  private nonisolated func link(for path: Path, query: [String: String] = [:]) throws(BreedError) -> String {
    records.secrets.hiding(in: String(try backend.url(for: path, query: query).absoluteString.prefix { $0 != "#" }))
  }
}
