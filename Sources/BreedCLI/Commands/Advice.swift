import BreedStore
import WebGroundwork

/// Suggests a command or a flag after an error. The libraries' messages cannot name flags, since apps show them too.
enum Advice {
  static let onRememberedFormat: String =
    " The mapping and paging of this feed's last sync were used. To forget them, name the feed and add --force."
  private static let pagingUsage: String =
    "--page-by NAME for a page number, --page-by offset:NAME for an offset, or --page-by NAME=PATH for a cursor."
  private static let whereKeyGoes: String =
    "A key is read from BREEDS_API_KEY, and is sent only to the server of BREEDS_URL, or to TheCatAPI if that is not set."

  static func after(_ error: BreedError) -> String {
    switch error.remedy {
    case .records(let path?) where path == path.excerpt():
      " To read them, add --records \(quoted(path)) to the command."
    case .records: " Say where its records are with --records PATH."
    case .nameField: " Say which key is the name with --field name=KEY."
    case .paging:
      " To follow them, use \(pagingUsage) To accept one page, use --page-by none."
    case .reload: " If the feed has really changed, sync with --force."
    case nil: error.reason == .unauthorized ? " " + whereKeyGoes : ""
    }
  }

  static func afterWarnings(of catalog: BreedCatalog) -> String {
    guard catalog.hasUnreadPages else { return "" }
    return catalog.source.isFileURL
      ? " To follow them, sync the feed's URL, if need be with \(pagingUsage)" : " To follow them, use \(pagingUsage)"
  }

  /// A search cannot filter by a rating, and finds a flag only by its name. So for words that name a trait, this
  /// suggests `--where`.
  static func after(search text: String, in catalog: BreedCatalog) -> String {
    let words = text.keyAsWords.split { !$0.isLetter }
    let named = Set(catalog.breeds.lazy.flatMap(\.details.keys)).filter { key in
      let parts = key.keyAsWords.split(separator: " ").filter { $0 != "level" }
      return !parts.isEmpty && parts.allSatisfy { part in words.contains { $0.hasPrefix(part) } }
    }
    guard !named.isEmpty else { return "" }
    let conditions = catalog.keys.filter(named.contains).map(catalog.column).compactMap { key -> String? in
      let isRating = Breed.Trait.isRating(key.name)
      guard isRating || key.kind == .flag else { return nil }
      return "--where " + quoted(isRating ? key.name + ">=4" : key.name)
    }
    return conditions.isEmpty ? "" : " To ask about traits, try: breeds list " + conditions.joined(separator: " ")
  }

  /// A newcomer may take the bundled feed for all that there is.
  static func noteIfSample(_ catalog: BreedCatalog) -> String {
    guard Source.bundledVariant(at: catalog.source) != nil, !catalog.breeds.isEmpty else { return "" }
    return " The bundled feed is a sample of \(Words.count(catalog.breeds.count, "breed"))."
      + " Load another with `breeds sync --url URL` or `breeds sync --file PATH`."
  }

  static func explain(_ caveat: BreedCatalog.Caveat) -> String {
    switch caveat {
    case .leftOut(let count, let keys, let example):
      return "\(Words.count(count, "breed")) left out, \(because(of: keys, count: count, example: example))."
    case .unsorted(let count, let key, let example):
      return "\(Words.count(count, "breed")) sorted last, \(because(of: [key], count: count, example: example))."
    case .noSuchValue(let key, let value, let nearest):
      let suggestion = nearest.isEmpty ? "" : " Did you mean \(nearest.map { $0.excerpt() }.joined(separator: " or "))?"
      return "No breed has \(key.excerpt()) \"\(value.excerpt())\".\(suggestion)"
    case .onlyOverlaps(let count):
      return "A breed's whole range must meet a condition. \(Words.count(count, "breed")) would meet these in part."
    case .convertedToKilograms(let key):
      return "The breeds give \(key.excerpt()) in kilograms or in pounds, so it was compared in kilograms."
    }
  }

  static func mention(_ namesake: Breed) -> String {
    "Another breed is named \(namesake.name.excerpt()). To see it: breeds show \(quoted(namesake.id))"
  }

  private static func because(of keys: [String], count: Int, example: String?) -> String {
    let cause = example.map { "unknown or unreadable, such as \"\($0.excerpt())\"" } ?? "unknown"
    return "because \(count == 1 ? "its" : "their") \(keys.map { $0.excerpt() }.joined(separator: " or ")) is \(cause)"
  }

  /// Quotes a word for the shell.
  private static func quoted(_ word: String) -> String {
    let isPlain = word.allSatisfy { $0.isLetter || $0.isNumber || "._-@".contains($0) }
    return isPlain ? word : "'" + word.replacingOccurrences(of: "'", with: #"'\''"#) + "'"
  }
}
