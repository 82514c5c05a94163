import BreedStore
import WebGroundwork

extension Invocation {
  /// Applies the options to the earlier format. `--records` and `--field` replace the whole of an earlier mapping.
  func format(changing earlier: BreedFeed.Format) throws(Exit) -> BreedFeed.Format {
    var format = earlier
    if has(.records) || has(.field) {
      format.records = self[.records]
      format.fields = [:]
    }
    if let text = self[.pageBy] {
      format.paging = try Self.paging(text)
      guard !has(.file) else { throw .usage("--page-by needs a feed on a server. A file has no next page to ask for.") }
    }
    for (key, path) in all(.field).map(\.keyAndValue) {
      guard !path.isEmpty else { throw .usage("--field takes KEY=PATH, such as name=title.") }
      try require(key, among: Breed.Field.allCases.map(\.rawValue) + ["weight"], for: "--field")
      // The key `weight` stands for both of the fields under it.
      for field in Breed.Field.allCases where field.rawValue == key || field.rawValue.hasPrefix(key + ".") {
        format.fields[field] = path + field.rawValue.dropFirst(key.count)
      }
    }
    return format
  }

  /// A name such as `offset`, `page[offset]` or `$skip` takes a count of items, unless a prefix says otherwise.
  private static func paging(_ text: String) throws(Exit) -> BreedFeed.Format.Paging {
    let (item, path) = text.keyAndValue
    let prefix = ["offset:", "number:"].first(where: item.hasPrefix)
    let name = String(item.dropFirst(prefix?.count ?? 0))
    guard !name.isEmpty, !text.hasSuffix("="), prefix == nil || path.isEmpty else {
      throw .usage("--page-by takes NAME, offset:NAME or NAME=PATH, such as page, offset:start or after=offset.")
    }
    guard path.isEmpty else { return .byCursor(name, from: path) }
    let isOffset = ["offset", "skip"].contains(where: name.lowercased().filter(\.isLetter).hasSuffix)
    return text == "none"
      ? .firstPageOnly : prefix.map { $0 == "offset:" } ?? isOffset ? .byOffset(name) : .byNumber(name)
  }

  func count(_ option: Option) throws(Exit) -> Int? {
    guard let text = self[option] else { return nil }
    guard let count = Int(text), count >= 0 else { throw .usage("\(option.flag) takes a whole number, such as 10.") }
    return count
  }

  /// Reads seconds, or amounts with units such as `15m` and `1h30m`.
  func duration(_ option: Option) throws(Exit) -> Duration? {
    guard let text = self[option] else { return nil }
    let units: [Substring: Double] = ["ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800]
    var rest = text[...]
    var seconds = 0.0
    while !rest.isEmpty {
      let amount = rest.prefix { "0123456789.".contains($0) }
      let unit = rest.dropFirst(amount.count).prefix(while: \.isLetter)
      guard let number = Double(amount), let scale = amount == text ? 1 : units[unit] else {
        throw .usage("\(option.flag) takes seconds, or a time such as 90s, 15m, 1h30m or 2d.")
      }
      seconds += number * scale
      rest = rest.dropFirst(amount.count + unit.count)
    }
    return .seconds(min(seconds, 1e9))
  }
}
