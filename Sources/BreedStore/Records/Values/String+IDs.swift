import WebGroundwork

/// How a server's ids, and the keys that hold them, are recognised and compared.
extension String {
  /// `cat` for `cat_id` or `catId`.
  var relationName: String? {
    ["_id", "Id", "ID"].first { utf8.count > $0.utf8.count && hasSuffix($0) }.map { String(dropLast($0.count)) }
  }

  /// The loose keys that this name of a list may be the plural of, as `cat` for `cats`. They include its own.
  var singulars: [String] {
    let plural = looseKey
    return [("s", ""), ("es", ""), ("ies", "y"), ("", "")].filter { plural.hasSuffix($0.0) }.map {
      String(plural.dropLast($0.count)) + $1
    }
  }

  /// The form in which an id, a path or a filter is compared. Swift writes a UUID in upper case, and most servers give
  /// it back in lower case.
  var lowercasingUUIDs: String {
    let (length, capitals) = (36, UInt8(ascii: "A")...UInt8(ascii: "F"))
    guard utf8.count >= length, utf8.contains(where: capitals.contains) else { return self }
    var bytes = Array(utf8)
    for start in 0...bytes.count - length where bytes[start + 8] == UInt8(ascii: "-") {
      let word = String(decoding: bytes[start..<start + length], as: UTF8.self)
      if UUID(uuidString: word) != nil { bytes.replaceSubrange(start..<start + length, with: word.lowercased().utf8) }
    }
    return String(decoding: bytes, as: UTF8.self)
  }

  /// Whether both are one id, or one path.
  func isSameID(as other: String?) -> Bool { self == other || lowercasingUUIDs == other?.lowercasingUUIDs }

  /// The last segment of a URL or an absolute path, by which some servers refer to a record.
  var idInLink: String? { hasPrefix("/") || contains("://") ? split(separator: "/").last.map(String.init) : nil }
}

extension JSON {
  /// The key path of each place in which it refers to this id: as a value, as a key, or as the end of a link or of a word
  /// such as `cat:7`. An object's `id` counts as the object, and the elements of a list have one path.
  func mentions(of id: String) -> [String] {
    guard let text = scalarText else {
      return list?.flatMap { $0.mentions(of: id) }
        ?? (object ?? [:]).flatMap { key, value in
          JSON.text(key).mentions(of: id)
            + value.mentions(of: id).map { key.isSpelling(of: "id") ? $0 : key + "." + $0 }
        }
    }
    let end = text.contains(where: \.isWhitespace) ? nil : text.split { ":/=".contains($0) }.last
    return id.isSameID(as: text) || id.isSameID(as: end.map(String.init)) ? [""] : []
  }
}
