import BreedStore
import WebGroundwork

/// What to type next. The libraries' messages name no flag, since an app shows them to people too.
enum Advice {
  static func after(_ error: BreedError) -> String {
    switch error.remedy {
    case .records(let path?) where path == path.excerpt():
      " To read them, add --records \(quoted(path)) to the command."
    case .records: " Say where its records are with --records PATH."
    case .nameField: " Say which key is the name with --field name=KEY."
    case .reload: " If the feed has really changed, sync with --force."
    case nil: error.reason == .unauthorized ? " The key is read from BREEDS_API_KEY." : ""
    }
  }

  static func after(warning: String, isFile: Bool) -> String {
    guard warning.hasPrefix(Pager.morePagesWarning) else { return "" }
    let usage = "--page-by NAME for a page number, or --page-by NAME=PATH for a cursor."
    return isFile ? " To follow them, sync the feed's URL, if need be with \(usage)" : " To follow them, use \(usage)"
  }

  /// A search finds a trait by its name at best, and a rating not at all. So words that name one are offered as conditions.
  static func after(search text: String, in catalog: BreedCatalog) -> String {
    let words = text.keyAsWords.split { !$0.isLetter }
    let named = Set(catalog.breeds.lazy.flatMap(\.details.keys)).filter { key in
      let parts = key.keyAsWords.split(separator: " ").filter { $0 != "level" }
      return !parts.isEmpty && parts.allSatisfy { part in words.contains { $0.hasPrefix(part) } }
    }
    guard !named.isEmpty else { return "" }
    let conditions = catalog.keys.filter { named.contains($0.name) }.compactMap { key -> String? in
      let isRating = Breed.Trait.isRating(key.name)
      guard isRating || key.kind == .flag else { return nil }
      return "--where " + quoted(isRating ? key.name + ">=4" : key.name)
    }
    return conditions.isEmpty ? "" : " To ask about traits, try: breeds list " + conditions.joined(separator: " ")
  }

  /// As a shell needs it.
  private static func quoted(_ word: String) -> String {
    let isPlain = word.allSatisfy { $0.isLetter || $0.isNumber || "._-@".contains($0) }
    return isPlain ? word : "'" + word.replacingOccurrences(of: "'", with: #"'\''"#) + "'"
  }
}
