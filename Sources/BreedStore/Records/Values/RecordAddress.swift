import WebGroundwork

/// The arguments of a list of records, or of one record. A change is stored with them, so it can be sent while no
/// screen has its list open.
///
/// Its links are texts, in which a credential is a placeholder and an unsent record is its row's id.
package struct RecordAddress: Sendable, Hashable {
  /// Where it is read.
  var link: String
  /// Where a record is created: the list's link without the app's query.
  var postLink: String
  /// The link below which each record has its own.
  var itemsLink: String
  /// For one record, the end of its URL; nil for a list.
  var segment: String?
  var itemsAt: String?
  var paging: BreedFeed.Format.Paging.Rule?
  var idKey: String = "id"
  package var isOnDemand: Bool = false
  /// Whether it is a record with a name, which its query chooses. An item such as `order` or `page` then does so too.
  var isChosenByQuery: Bool = false
  var conventions: BreedRepository.Conventions = BreedRepository.Conventions()
  /// The `Accept-Language` of its requests, by which a server may choose the translation to give and to change.
  var language: String?

  /// The same for all addresses that give the same rows.
  var key: String {
    let arguments = [link, kind, segment ?? "", itemsAt ?? "", paging.map { "\($0)" } ?? "", idKey, "\(isOnDemand)"]
    return String(Digest.of(arguments.joined(separator: "\n")), radix: 16)
  }

  /// The same for all addresses whose records have the same URLs.
  ///
  /// A query in the path is sent to each record's URL too, so `notes/7?workspace=a` is not `notes/7?workspace=b`.
  /// PostgREST's query only filters, but it may give the other half of a key of two columns.
  var kind: String {
    let own =
      conventions.isPostgREST && idKey == "id"
      ? "" : ListFilter.selectingItems(of: Self.query(of: itemsLink), isOfRecord: isChosenByQuery)
    return itemsPath + (own.isEmpty ? "" : "?" + own.lowercasingUUIDs)
  }

  /// Whether it is a table of PostgREST whose key is the id together with a filter.
  var hasKeyFilter: Bool { conventions.isPostgREST && kind != itemsPath }

  var itemsPath: String { Self.path(of: itemsLink) }

  /// The lists with the same path differ only in their query. One record counts as part of the list above it.
  var path: String { segment == nil ? Self.path(of: link) : itemsPath }

  /// Where it is read, with a placeholder for each credential.
  package var url: URL? { URL(string: link) }

  var query: String { Self.query(of: link) }

  /// The query in the list's path, which is also sent with a create.
  var postQuery: String { Self.query(of: postLink) }

  /// The query items that an update depends on: those that may choose what it changes, and those that choose fields.
  var updateQuery: [String] {
    [ListFilter.selectingItems(of: Self.query(of: segment == nil ? itemsLink : link))] + shapingItems.sorted()
  }

  /// The query items that choose fields.
  var shapingItems: [String] { query.split(separator: "&").filter(ListFilter.isShaping).map(String.init) }

  /// The address at which one record of this kind has all of its fields.
  func record(_ segment: String) -> RecordAddress {
    var record = RecordAddress(
      link: link(ofRecord: segment), postLink: postLink, itemsLink: itemsLink, segment: segment)
    (record.idKey, record.conventions, record.language) = (idKey, conventions, language)
    record.isChosenByQuery = isChosenByQuery
    return record
  }

  /// The address at which one record has the fields that this address asks for; nil if it asks for none.
  func shapedRecord(_ segment: String) -> RecordAddress? {
    let items = shapingItems
    var record = record(segment)
    record.link += (record.query.isEmpty ? "?" : "&") + items.joined(separator: "&")
    return items.isEmpty ? nil : record
  }

  /// Where a record is written, and read for a write. The address of one record keeps its query, less the items that
  /// choose fields, since a PUT of some of the fields would erase the others.
  func link(ofRecord segment: String) -> String {
    let own = segment.isSameID(as: self.segment) ? link : itemLink(segment)
    let query = Self.query(of: own).split(separator: "&").filter { !ListFilter.isShaping($0) }.joined(separator: "&")
    return own.prefix { $0 != "?" } + (query.isEmpty ? "" : "?" + query)
  }

  /// A last slash is repeated after the id, since a server that wants one redirects a write without it.
  func itemLink(_ segment: String) -> String {
    let path = itemsLink.prefix { $0 != "?" }
    let query = itemsLink.dropFirst(path.count)
    if conventions.isPostgREST {
      return itemsLink + (query.isEmpty ? "?" : "&") + "\(idKey.asSegment)=eq.\(segment.asSegment)"
    }
    return path + (path.hasSuffix("/") ? segment.asSegment + "/" : "/" + segment.asSegment) + query
  }

  /// The record's id, unless it has none that can be a segment of a URL.
  func id(of fields: RecordFields) -> JSON? {
    fields.value(for: idKey).flatMap { ["", ".", "..", nil].contains($0.scalarText) ? nil : $0 }
  }

  func mappingLinks(_ transform: (String) throws -> String) rethrows -> RecordAddress {
    var address = self
    (address.link, address.postLink, address.itemsLink) = try (
      transform(link), transform(postLink), transform(itemsLink)
    )
    return address
  }

  func replacingRowIDs(by resolve: RowResolver) rethrows -> RecordAddress {
    var address = try mappingLinks { try $0.replacingRowIDs(by: resolve) }
    address.segment = try segment.flatMap(RowID.init(name:)).flatMap(resolve)?.scalarText ?? segment
    return address
  }

  /// The rows that have to be on the server before it can be read.
  var rowIDs: [RowID] { RowID.all(in: link + " " + itemsLink) }

  private static func query(of link: String) -> String {
    link.utf8.firstIndex(of: UInt8(ascii: "?")).map { String(link[$0...].dropFirst()) } ?? ""
  }

  private static func path(of link: String) -> String {
    let path = link.prefix { $0 != "?" }
    return String(path.hasSuffix("/") ? path.dropLast() : path).lowercasingUUIDs
  }
}

/// Every later release must read what this one writes, so a new key has to be optional.
extension RecordAddress: Codable {
  private struct Stored: Codable {
    let link: String
    var postLink, itemsLink, segment, itemsAt, idKey, wrapper, updates, keys, conflicts, language: String?
    var paging: BreedFeed.Format.Paging.Rule?
    var readOnlyKeys: [String]?
    var isOnDemand, forbiddenMeansSignIn, isPostgREST, isChosenByQuery: Bool?
  }

  package init(from decoder: any Decoder) throws {
    let stored = try Stored(from: decoder)
    let postLink = stored.postLink ?? stored.link
    self.init(
      link: stored.link, postLink: postLink, itemsLink: stored.itemsLink ?? postLink, segment: stored.segment,
      itemsAt: stored.itemsAt, paging: stored.paging, idKey: stored.idKey ?? "id", isOnDemand: stored.isOnDemand == true
    )
    (language, isChosenByQuery) = (stored.language, stored.isChosenByQuery == true)
    conventions.wrapper = stored.wrapper
    conventions.readOnlyKeys = Set(stored.readOnlyKeys ?? [])
    conventions.updates = stored.updates.flatMap { .init(rawValue: $0) } ?? .changedFields
    conventions.keys = stored.keys.flatMap { .init(rawValue: $0) }
    conventions.conflicts = stored.conflicts.flatMap { .init(rawValue: $0) } ?? .ask
    conventions.forbiddenMeansSignIn = stored.forbiddenMeansSignIn == true
    conventions.isPostgREST = stored.isPostgREST == true
  }

  package func encode(to encoder: any Encoder) throws {
    func value<Value: Equatable>(_ value: Value, unless usual: Value) -> Value? { value == usual ? nil : value }
    try Stored(
      link: link, postLink: value(postLink, unless: link), itemsLink: value(itemsLink, unless: postLink),
      segment: segment, itemsAt: itemsAt, idKey: value(idKey, unless: "id"), wrapper: conventions.wrapper,
      updates: value(conventions.updates, unless: .changedFields)?.rawValue, keys: conventions.keys?.rawValue,
      conflicts: value(conventions.conflicts, unless: .ask)?.rawValue, language: language, paging: paging,
      readOnlyKeys: value(conventions.readOnlyKeys.sorted(), unless: []),
      isOnDemand: value(isOnDemand, unless: false),
      forbiddenMeansSignIn: value(conventions.forbiddenMeansSignIn, unless: false),
      isPostgREST: value(conventions.isPostgREST, unless: false), isChosenByQuery: value(isChosenByQuery, unless: false)
    ).encode(to: encoder)
  }
}
