import BreedStore
import WebGroundwork

/// Suggests a command or a flag after an error. The libraries' messages cannot name flags, since apps show them too.
enum Advice {
  static let onRememberedFormat: String =
    " The mapping and paging of this feed's last sync were used. To forget them, name the feed and add --force."
  static let onUnreadPages: String = "The answer may lack breeds, because the last sync left pages of the feed unread."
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

  static func after(search text: String, in catalog: BreedCatalog) -> String {
    let options = TraitHint(for: text, in: catalog).options.map { "\($0.flag) \(quoted($0.value))" }
    return options.isEmpty ? "" : " To ask about traits, try: breeds list " + options.joined(separator: " ")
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
    case .ambiguousDots(let key, let example, let areThousands):
      let reading =
        areThousands
        ? "separate thousands, and not to be decimal points" : "be decimal points, and not to separate thousands"
      return "The dots in \(key.excerpt()), as in \"\(example.excerpt())\", were taken to \(reading)."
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
