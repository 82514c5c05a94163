import BreedStore

/// The declaration of an option, which the parser, the help and the completions share.
struct Option: Sendable, Hashable {
  enum Value: Hashable {
    case none
    case text(String)
    case file(String)
    case directory(String)
    case choice([String])
    /// A key of the cached feed. The completions offer `words`, and then the feed's keys of this kind.
    case key(String, kind: String = "", words: [String] = [])
  }

  let name: String
  var letter: Character?
  var value: Value = .none
  let help: String

  var flag: String { "--" + name }

  /// Options are equal by name, because two commands may have different help for one flag.
  static func == (lhs: Option, rhs: Option) -> Bool { lhs.name == rhs.name }

  func hash(into hasher: inout Hasher) { hasher.combine(name) }

  /// The value's placeholder in the help; nil for an option that takes no value.
  var placeholder: String? {
    switch value {
    case .none: nil
    case .text(let name), .file(let name), .directory(let name), .key(let name, _, _): name
    case .choice(let choices): choices.joined(separator: "|")
    }
  }

  static let live: Option = Option(name: "live", help: "The live URL set, a third party's")
  static let variant: Option = Option(
    name: "variant", value: .choice(BreedFeed.Variant.allCases.map(\.rawValue)),
    help: "That feed of the bundled set, or of the live one")
  static let url: Option = Option(name: "url", value: .text("URL"), help: "The feed at this URL")
  static let file: Option = Option(
    name: "file", value: .file("PATH"), help: "The feed in this file, or - for standard input")
  static let sources: [Option] = [.live, .variant, .url, .file]

  static let last: Option = Option(name: "last", help: "The feed that was synced last, even if BREEDS_URL is set")
  static let records: Option = Option(
    name: "records", value: .text("PATH"), help: "Where the records are: keys joined by dots, or . for the whole feed")
  static let field: Option = Option(
    name: "field", value: .text("KEY=PATH"), help: "Where a record has a field, such as name=title; may be repeated")
  static let pageBy: Option = Option(
    name: "page-by", value: .text("NAME[=PATH]"),
    help:
      "The query item that counts pages, or items (offset, skip or offset:NAME), or that takes the cursor at PATH in each reply; none accepts one page"
  )
  static let ifOlderThan: Option = Option(
    name: "if-older-than", value: .text("AGE"),
    help: "Fetch only if the cache is older than this, such as 90s, 15m or 2d")
  static let force: Option = Option(
    name: "force",
    help:
      "Fetch the whole feed, accept it even if it removes most breeds, and rewrite every breed; with --url, also forget its mapping"
  )
  static let timeout: Option = Option(
    name: "timeout", value: .text("SECONDS"), help: "The limit for the whole fetch, with retries and pages (default 30)"
  )
  static let photos: Option = Option(name: "photos", help: "Also fetch every photo into the cache")
  static let onlyPhotos: Option = Option(name: "photos", help: "Delete only the photos")
  static let sort: Option = Option(
    name: "sort", value: .key("ORDER", kind: "number", words: BreedCatalog.Order.allCases.map(\.rawValue)),
    help: "name, popularity, feed, life_span, weight or a rating; -KEY reverses it, and KEY,KEY breaks ties")
  static let condition: Option = Option(
    name: "where", value: .key("CONDITION"),
    help:
      "A flag such as lap, KEY=A,B (any of them), KEY!=A, or KEY<N with <, <=, > or >=; weight is in kg; may be repeated"
  )
  static let names: Option = Option(name: "names", help: "Find the text anywhere in a name, and only there")
  static let csv: Option = Option(name: "csv", help: "Print CSV for a spreadsheet, with a column for every key")
  static let keys: Option = Option(name: "keys", help: "Print the keys that --where takes, in place of the breeds")
  static let limit: Option = Option(name: "limit", value: .text("N"), help: "Print at most this many breeds")
  static let photo: Option = Option(name: "photo", help: "Draw the photo in the terminal, with chafa")
  static let output: Option = Option(
    name: "output", letter: "o", value: .file("FILE"), help: "Where to write the photo, or - for standard output")

  static let json: Option = Option(name: "json", help: "Print JSON")
  static let cacheDirectory: Option = Option(
    name: "cache-dir", value: .directory("DIR"), help: "Keep the cache in this folder")
  static let color: Option = Option(
    name: "color", value: .choice(["auto", "always", "never"]), help: "When to use colour")
  static let verbose: Option = Option(name: "verbose", help: "Show each request, status and retry")
  static let help: Option = Option(name: "help", letter: "h", help: "Show help")
  static let version: Option = Option(name: "version", help: "Show the version")
  static let global: [Option] = [.json, .cacheDirectory, .color, .verbose, .help, .version]
}
