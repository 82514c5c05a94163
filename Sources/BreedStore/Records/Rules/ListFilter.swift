import WebGroundwork

/// What a list's query says about the records in it.
struct ListFilter: Sendable {
  /// The query items that choose how many records a page has.
  private static let sizeNames: Set<String> = [
    "limit", "take", "size", "pagesize", "pagelimit", "perpage", "itemsperpage", "resultsperpage", "maxresults",
  ]

  /// The query items that choose a page or an order, unless the record has a field of that name.
  private static let arrangingNames: Set<String> = sizeNames.union([
    "page", "offset", "skip", "start", "cursor", "sort", "sortby", "order", "orderby", "ordering", "direction", "dir",
    "skiptotal", "format", "pagination", "sortorder", "sortdirection", "currentpage", "pagenumber", "sortdir",
  ])

  /// The query items that choose which fields a record has.
  private static let shapingNames: Set<String> = [
    "expand", "include", "with", "embed", "populate", "fields", "select", "depth",
  ]

  private var items: [(name: String, value: String)]

  /// `query` is escaped as in a URL. A credential selects no records.
  init(query: String) {
    items = query.split(separator: "&").map { String($0).keyAndValue }.compactMap { name, value in
      value == NameSensitivity.placeholder
        ? nil : (name.removingPercentEncoding ?? name, value.removingPercentEncoding ?? value)
    }
  }

  /// The query with its items sorted, and without those for paging, order and fields. One record has no paging or order.
  static func selectingItems(of query: String, isOfRecord: Bool = false) -> String {
    query.split(separator: "&").filter { !isShaping($0) }.map(String.init).filter { item in
      let (name, value) = item.keyAndValue
      let isArranging = isOfRecord ? name == "format" : isArranging((name.removingPercentEncoding ?? name, value))
      return value != NameSensitivity.placeholder && !isArranging
    }.sorted().joined(separator: "&")
  }

  /// Whether an item of a query chooses which fields a record has.
  static func isShaping(_ item: Substring) -> Bool {
    shapingNames.contains(plainName(String(item).keyAndValue.0.removingPercentEncoding ?? ""))
  }

  /// Whether the list has every record of its path.
  var isEmpty: Bool { items.allSatisfy(Self.isArranging) }

  /// The same, for a list whose records have these fields. One of them may be named `order` or `size`.
  func isEmpty(for record: RecordFields) -> Bool { isEmpty && !record.keys.contains(where: selects) }

  /// How many records the query asks for, if it says.
  var limit: Int? {
    items.first {
      Self.sizeNames.contains(Self.plainName($0.name))
        || (Self.isArranging($0) && Self.sizeNames.contains(Self.innerName($0.name)))
    }.flatMap {
      Int($0.value)
    }
  }

  /// Whether the record has the values of all the items, besides those for paging and order.
  ///
  /// `home` has the items that are known to hold for the record. Only by those can an item be decided that names none of
  /// its fields, such as `expand` or `search`.
  func admits(_ record: RecordFields, knownFrom home: ListFilter? = nil) -> Bool {
    items.allSatisfy { item in
      let isShared = home?.items.contains { $0 == item } == true
      guard let field = Self.field(named: item.name, in: record) else { return isShared || Self.isArranging(item) }
      return Self.value(field, is: item.value) || (isShared && Self.isArranging(item))
    }
  }

  /// Whether the record has another flag or number than an item asks for. A text such as `any` may mean more than its
  /// value to the server.
  func excludes(_ record: RecordFields) -> Bool {
    items.contains { item in
      guard Bool(item.value) != nil || Int(item.value) != nil, !Self.isArranging(item) else { return false }
      return Self.field(named: item.name, in: record).map { !Self.value($0, is: item.value) } == true
    }
  }

  /// Whether a change has given another value to a field that had the value of an item.
  func isLeft(from old: RecordFields, to new: RecordFields) -> Bool {
    items.contains { item in
      guard let before = Self.field(named: item.name, in: old), Self.value(before, is: item.value) else { return false }
      return !Self.value(Self.field(named: item.name, in: new) ?? .null, is: item.value)
    }
  }

  /// Whether a change makes a record join the list. `old` is nil for a new record. One that fitted before and is not in
  /// the list is left out by a rule that only the server knows.
  func isJoined(from old: RecordFields?, to new: RecordFields, knownFrom home: ListFilter) -> Bool {
    admits(new, knownFrom: home) && old.map { admits($0, knownFrom: home) } != true
  }

  /// This filter without the items that select by one of these fields.
  func removingItems(naming keys: [String]) -> ListFilter {
    var filter = self
    filter.items.removeAll { item in !Self.isArranging(item) && keys.contains { Self.item(item.name, names: $0) } }
    return filter
  }

  func selects(by key: String) -> Bool { items.contains { Self.item($0.name, names: key) } }

  private static func item(_ name: String, names key: String) -> Bool { field(named: name, in: [key: .null]) != nil }

  private static func isArranging(_ item: (name: String, value: String)) -> Bool {
    let name = plainName(item.name)
    return arrangingNames.contains(name) && (name != "start" || item.value.utf8.count < 8 && Int(item.value) != nil)
  }

  /// `sort` for Feathers's `$sort[name]`.
  private static func plainName(_ name: String) -> String {
    String(name.trimmingPrefix("$").prefix { $0 != "[" }).looseKey
  }

  /// `size` for `page[size]`.
  private static func innerName(_ name: String) -> String {
    String(name.split { "[]".contains($0) }.last ?? "").looseKey
  }

  /// Rails has `cat_id` where Django has `cat`, and a filter may use either. Litestar's is `catIdIn`.
  private static func field(named name: String, in record: RecordFields) -> JSON? {
    record.value(for: name) ?? record.value(for: name + "_id")
      ?? (name.hasSuffix("IdIn") ? record.value(for: String(name.dropLast(2))) : nil)
  }

  /// PostgREST writes an operator before the value.
  private static func value(_ field: JSON, is wanted: String) -> Bool {
    let field = field.object?["id"] ?? field
    let bare = ["eq.", "is."].contains(where: wanted.hasPrefix) ? String(wanted.dropFirst(3)) : wanted
    switch field {
    case .null: return bare == "null" || bare.isEmpty
    case .text(let text): return text == wanted || bare.isSameID(as: text) || bare.isSameID(as: text.idInLink)
    case .list(let items): return items.contains { value($0, is: wanted) }
    default: return field.isStored(as: .text(bare))
    }
  }
}
