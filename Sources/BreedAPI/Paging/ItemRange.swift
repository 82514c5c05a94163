import WebGroundwork

/// A `Content-Range` header that counts the items of a list, such as `0-24/3573`, `items 0-24/*` or `*/0`.
struct ItemRange {
  /// The positions of the page's first and last items, from 0; nil for an empty page.
  let bounds: (first: Int, last: Int)?
  /// Nil if the server has not counted the list.
  let total: Int?

  /// Returns nil for a range of bytes, which is a part of a body and not a page.
  init?(_ header: String?) {
    guard let header, !header.lowercased().hasPrefix("bytes") else { return nil }
    let parts = header.drop { !$0.isNumber && $0 != "*" }.split(separator: "/").map { String($0).trimmed }
    guard parts.count == 2 else { return nil }
    let ends = parts[0].split(separator: "-").compactMap { Int32(String($0).trimmed) }
    guard ends.count == 2 || parts[0] == "*" else { return nil }
    bounds = ends.count == 2 ? (Int(ends[0]), Int(ends[1])) : nil
    total = Int(parts[1]).flatMap { $0 < 0 ? nil : $0 }
  }
}

extension Reply {
  /// Whether it is a 206 that holds a whole page of a list, as PostgREST sends when it is asked to count.
  var isPageOfList: Bool { status == 206 && ItemRange(header("Content-Range")) != nil }
}
