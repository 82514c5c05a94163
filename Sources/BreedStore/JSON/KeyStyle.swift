import WebGroundwork

/// A way to join the words of a key.
enum KeyStyle: CaseIterable, Sendable {
  case snakeCase
  case camelCase
  case pascalCase
  case kebabCase

  /// The style that a key shows. Nil for one that fits several styles, such as `title` or `_id`, or none.
  init?(of key: String) {
    let words = key.drop { $0 == "_" }
    let hasCapital = words.contains(where: \.isUppercase)
    switch (words.contains("_"), words.contains("-"), hasCapital) {
    case (true, false, false): self = .snakeCase
    case (false, true, false): self = .kebabCase
    case (false, false, true) where words.contains(where: \.isLowercase):
      self = words.first?.isUppercase == true ? .pascalCase : .camelCase
    default: return nil
    }
  }

  /// The key for a name in lowerCamelCase.
  func key(for name: String) -> String {
    switch self {
    case .snakeCase: name.snakeCased
    case .camelCase: name
    case .pascalCase: name.prefix(1).uppercased() + name.dropFirst()
    case .kebabCase: name.snakeCased.replacingOccurrences(of: "_", with: "-")
    }
  }
}
