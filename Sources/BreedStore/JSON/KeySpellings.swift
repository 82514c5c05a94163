import WebGroundwork

/// How a backend has spelled the keys of the app's properties, so that they are written in the same way.
package final class KeySpellings: Sendable {
  private struct Storage: Sendable {
    let load: @Sendable () -> [String: String]
    let save: @Sendable ([String: String]) -> Void
  }

  /// The spellings, and what follows from them for a name that has not been read.
  private struct Table {
    /// By the name of the property.
    private(set) var keys: [String: String] = [:]
    /// By the words of that name, in which `imageID` is `imageId`, and `userName` is not `username`.
    private var keysByWords: [String: String] = [:]
    /// For names that end in a number, the key without its number, by the name without its number.
    private var numberedKeys: [String: String] = [:]
    private var styleCounts: [KeyStyle: Int] = [:]

    /// The most common style; nil if no key shows one.
    private var style: KeyStyle? {
      KeyStyle.allCases.filter { styleCounts[$0, default: 0] > 0 }
        .max { styleCounts[$0, default: 0] < styleCounts[$1, default: 0] }
    }

    func key(for name: String, orElse fallback: KeyStyle) -> String {
      if let key = keys[name] ?? keysByWords[name.snakeCased] { return key }
      // No style says whether `addressLine2` is `address_line2` or `address_line_2`, but `addressLine1` does.
      let stem = name.withoutLastNumber
      if stem != name, let key = numberedKeys[stem] { return key + name.dropFirst(stem.count) }
      return (style ?? fallback).key(for: name)
    }

    /// Takes in the spellings that tell something new, and returns those.
    mutating func add(_ spellings: [String: String]) -> [String: String] {
      let new = spellings.filter { keys[$0] != $1 }.sorted { $0.key < $1.key }
      var added: [String: String] = [:]
      for (name, key) in new where name != key || KeyStyle(of: key) != nil {
        if set(key, for: name) { added[name] = key }
      }
      // A word that is spelled as its property tells something only if it would be written in another way.
      for (name, key) in new where name.isLowerCamelCase && self.key(for: name, orElse: .camelCase) != key {
        if set(key, for: name) { added[name] = key }
      }
      return added
    }

    private mutating func set(_ key: String, for name: String) -> Bool {
      guard max(name.utf8.count, key.utf8.count) <= lengthLimit, keys.count < countLimit || keys[name] != nil else {
        return false
      }
      if let old = keys.updateValue(key, forKey: name).flatMap(KeyStyle.init) { styleCounts[old, default: 0] -= 1 }
      if let new = KeyStyle(of: key) { styleCounts[new, default: 0] += 1 }
      // A type that names its key `_id` or `Title` says nothing about another type's `id` or `title`.
      guard name.first?.isLowercase == true else { return true }
      keysByWords[name.snakeCased] = key
      if name.withoutLastNumber != name { numberedKeys[name.withoutLastNumber] = key.withoutLastNumber }
      return true
    }
  }

  private struct State {
    var table: Table = Table()
    var storage: Storage?
    var needsLoad: Bool = false
  }

  private static let countLimit: Int = 2000
  private static let lengthLimit: Int = 128

  private let state = Locked(State())

  package init() {}

  /// Keeps the spellings between launches. Both closures deal in keys by the name of their property.
  ///
  /// `load` is called when the spellings are first needed, and `save` with those that are new or have changed. Neither
  /// is called under a lock.
  package func attach(
    load: @escaping @Sendable () -> [String: String], save: @escaping @Sendable ([String: String]) -> Void
  ) {
    state.withLock { ($0.storage, $0.needsLoad) = (Storage(load: load, save: save), true) }
  }

  /// The key for a name in lowerCamelCase. `fallback` is the style to use if the backend has shown none.
  func key(for name: String, orElse fallback: KeyStyle) -> String {
    loadIfNeeded()
    return state.withLock { $0.table.key(for: name, orElse: fallback) }
  }

  /// The key for a name in this style. No style says whether `imageID` is `imageId`, or `line1` is `line_1`, so the
  /// backend's own key counts if it is in that style and has the same words.
  func key(for name: String, in style: KeyStyle) -> String {
    func words(_ key: String) -> [Substring] { key.snakeCased.split { $0 == "_" || $0.isNumber } }
    let (styled, learned) = (style.key(for: name), key(for: name, orElse: style))
    return learned != styled && KeyStyle(of: learned) == style && words(learned) == words(name) ? learned : styled
  }

  /// Takes in the keys that a decoding has found, by the name of their property.
  func learn(_ spellings: [String: String]) {
    guard !spellings.isEmpty else { return }
    loadIfNeeded()
    let (added, storage) = state.withLock { ($0.table.add(spellings), $0.storage) }
    if !added.isEmpty { storage?.save(added) }
  }

  private func loadIfNeeded() {
    guard let storage = state.withLock({ $0.needsLoad ? $0.storage : nil }) else { return }
    let stored = storage.load()
    let unsaved: [String: String] = state.withLock { state in
      guard exchange(&state.needsLoad, with: false) else { return [:] }
      // What was learned before the storage was attached is newer than what it holds.
      let learned = state.table.keys
      _ = state.table.add(stored.filter { learned[$0.key] == nil })
      return learned.filter { stored[$0] != $1 }
    }
    if !unsaved.isEmpty { storage.save(unsaved) }
  }
}

extension String {
  fileprivate var withoutLastNumber: String { String(dropLast(reversed().prefix(while: \.isNumber).count)) }
}
