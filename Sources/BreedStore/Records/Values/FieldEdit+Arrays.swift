import WebGroundwork

/// An array is sent whole. These functions keep what the server has in it beyond what the app knows.
extension FieldEdit {
  /// Returns the array to send in place of `stored`. The app has decoded that as `old`, and has changed it to `new`.
  ///
  /// Each new element is laid over the server's element that it came from, which keeps the keys that the app does not
  /// know. An element that the app's type has skipped stays too.
  ///
  /// If `new` may also have elements from another array, pass it as it is laid over that one for `others`. An element's
  /// place then says nothing of where it came from.
  static func elements(_ new: [JSON], replacing old: [JSON], over stored: [JSON], others: [JSON]? = nil) -> [JSON] {
    let (origins, matches) = (origins(of: new, in: old, usesPlaces: others == nil), pair(old, with: stored))
    let paired = Set(matches.compactMap { $0.map { stored[$0] } })
    let skipped = stored.indices.filter { !paired.contains(stored[$0]) }
    // An old element that has no match is what the app has made of a skipped one, such as an enum's fallback case. So
    // the skipped ones can take its place only if the person has left it alone.
    let unmatched = Set(old.indices.filter { matches[$0] == nil })
    let kept = Set(zip(new, origins).compactMap { element, origin in origin.flatMap { old[$0] == element ? $0 : nil } })
    let keepsSkipped = !skipped.isEmpty && unmatched.isSubset(of: kept)
    var elements = new.enumerated().compactMap { index, element -> JSON? in
      guard let origin = origins[index] else { return others?[index] ?? element }
      guard let server = matches[origin].map({ stored[$0] }) else { return keepsSkipped ? nil : element }
      guard let new = element.object, let old = old[origin].object, let fields = server.object else {
        // An app that has made an id of the server's object sends ids.
        return (element.object == nil) == (server.object == nil) ? server : element
      }
      return isReplaced(old, by: new)
        ? element : .object(fields.applying(edits(from: old, to: new, over: fields, isNested: true)))
    }
    for index in skipped where keepsSkipped { elements.insert(stored[index], at: min(index, elements.count)) }
    return elements
  }

  /// The elements that were `sent`, and that cannot be recognised among those that the server has `stored`.
  static func unrecognized(_ sent: [JSON], in stored: [JSON]) -> [JSON] {
    zip(sent, pair(sent, with: stored, guessesValues: false)).filter { $1 == nil }.map(\.0)
  }

  /// Returns a later value of this edit's array. An element that this edit has removed, and that is back, is the
  /// server's own again.
  func restoringElements(in later: JSON) -> JSON {
    guard let items = later.list, let old = ownElements, let stored = base?.list, let current = value.list else {
      return later
    }
    // An element that this edit has only changed is still in the array.
    let kept = Set(Self.origins(of: current, in: stored).compactMap { $0 })
    let removed = zip(old, Self.pair(old, with: stored)).compactMap { element, match in
      match.flatMap { element.object == nil || kept.contains($0) ? nil : (own: element, stored: stored[$0]) }
    }
    var unused = Dictionary(grouping: removed.reversed()) { $0.own.elementID ?? $0.own }
    return .list(
      items.flatMap { item in
        unused[item.elementID ?? item]?.popLast().map { Self.elements([item], replacing: [$0.own], over: [$0.stored]) }
          ?? [item]
      })
  }

  /// Returns this edit's value, with each element that the `server` has too laid over the server's. `draft` and `theirs`
  /// are the person's record and the server's as the app encodes them.
  func takingElements(of server: RecordFields, encodedAs theirs: RecordFields, for draft: RecordFields) -> JSON {
    guard let items = value.list, let own = value(in: draft)?.list, let seen = value(in: theirs)?.list,
      let stored = value(in: server)?.list
    else { return value }
    // An element with no match is what the app has made of one of the others, such as an enum's fallback case.
    let matches = Self.pair(own, with: items)
    var others = own.count == items.count ? Set(items.indices).subtracting(matches.compactMap { $0 }).sorted(by: >) : []
    let laid = zip(own, matches).map { element, match in (match ?? others.popLast()).map { items[$0] } ?? element }
    return .list(Self.elements(own, replacing: seen, over: stored, others: laid))
  }

  /// Returns this edit with what the elements of its array have in `record`, under keys that the app does not write. A
  /// list may give fewer keys than the record's own URL, and another device may have added or changed an element.
  func keepingUnknownKeys(of record: RecordFields) -> FieldEdit {
    var edit = self
    // An object with an id is another record, of which a list may give only a part too.
    if let id = base?.elementID, let stored = value(in: record), stored.elementID == id {
      edit.base = .object((stored.object ?? [:]).merging(base?.object ?? [:]) { $1 })
    }
    guard let new = value.list, let old = base?.list, let stored = value(in: record)?.list, old != stored else {
      return edit
    }
    func keys(in elements: [JSON]) -> Set<String> { Set(elements.flatMap { $0.object ?? [:] }.map(\.key.looseKey)) }
    let (seen, written) = (keys(in: new + old), keys(in: ownElements ?? []))
    let byID = Dictionary(grouping: stored, by: \.elementID)
    let matches = Self.pair(old, with: stored)
    func completed(_ element: JSON, from origin: Int?, takesChanges: Bool) -> JSON {
      let same = element.elementID.flatMap { byID[$0]?.first }
      guard let fields = element.object,
        let server = (same ?? origin.flatMap { matches[$0] }.map { stored[$0] })?.object
      else { return element }
      let before = origin.flatMap { old[$0].object } ?? [:]
      let unknown = server.filter { key, _ in
        !seen.contains(key.looseKey)
          || (takesChanges && same != nil && !written.contains(key.looseKey)
            && fields.key(for: key).flatMap { fields[$0] } == before[key])
      }
      return .object(fields.merging(unknown) { $1 })
    }
    edit.value = .list(zip(new, Self.origins(of: new, in: old)).map { completed($0, from: $1, takesChanges: true) })
    // The base keeps its values, so that another device's change of them is still a conflict.
    edit.base = .list(zip(old, old.indices).map { completed($0, from: $1, takesChanges: false) })
    return edit
  }

  /// Whether this edit only gives another order to a `Set` of `record`, as encoding an equal set may.
  func onlyReordersSet(in record: Any) -> Bool {
    guard let old = original.list, let new = value.list, old.count == new.count,
      [Set(old), Set(base?.list ?? [])].contains(Set(new))
    else { return false }
    var field = Mirror(reflecting: record)
    for key in path {
      guard let child = field.children.first(where: { $0.label?.isSpelling(of: key) == true }) else { return false }
      field = Mirror(reflecting: child.value)
      if field.displayStyle == .optional, let some = field.children.first { field = Mirror(reflecting: some.value) }
    }
    return field.displayStyle == .set
  }

  /// For each new element, the index of the old one that it is, or was edited from.
  private static func origins(of new: [JSON], in old: [JSON], usesPlaces: Bool = true) -> [Int?] {
    // Of equal elements, each is the one in its own place, counted from the start or else from the end.
    let (start, shift) = (zip(new, old).prefix { $0 == $1 }.count, old.count - new.count)
    var origins = new.indices.map { index -> Int? in
      index < start ? index : index + shift >= start && old[index + shift] == new[index] ? index + shift : nil
    }
    var unused = Dictionary(grouping: Set(old.indices).subtracting(origins.compactMap { $0 }).sorted(by: >)) { old[$0] }
    origins = zip(new, origins).map { $1 ?? unused[$0]?.popLast() }
    var left = Set(unused.values.joined())
    // An element with no id that still has all of its texts is the same one, wherever a set or a sort has put it.
    var byTexts = Dictionary(grouping: left.filter { old[$0].elementID == nil }) { old[$0].typedTexts }
    byTexts[[:]] = nil
    for index in new.indices where origins[index] == nil && new[index].elementID == nil {
      guard let same = byTexts.removeValue(forKey: new[index].typedTexts), same.count == 1 else { continue }
      origins[index] = left.remove(same[0])
    }
    let byID = Dictionary(left.compactMap { index in old[index].elementID.map { ($0, index) } }) { min($0, $1) }
    // If elements were also removed, a value that several old elements shared cannot show which of them was kept.
    let values = new.count < old.count ? left.flatMap { old[$0].object ?? [:] } : []
    let counts = Dictionary(values.map { ([$0: $1], 1) }, uniquingKeysWith: +)
    var previous = -1
    for index in new.indices {
      // An element with no id was edited if it stands where an old one has gone, and still has one of its values.
      if origins[index] == nil, let fields = new[index].object {
        let id = new[index].elementID
        if let origin = id.map({ byID[$0] }) ?? previous + 1, left.contains(origin), let before = old[origin].object,
          old[origin].elementID == id
        {
          let sharesValue = fields.contains {
            before[$0] == $1 && !$0.isSpelling(of: "id") && counts[[$0: $1], default: 1] == 1
          }
          let isRetyped =
            fields.count == 1 && new.count == old.count && fields.allSatisfy { before[$0].map($1.resembles) == true }
          if id != nil || (usesPlaces && (sharesValue || isRetyped)) {
            origins[index] = left.remove(origin)
          }
        }
      }
      previous = origins[index] ?? previous
    }
    return origins
  }

  /// For each of the app's elements, the index of the server's. Their order may differ, since the app may use a `Set`
  /// or sort them, and so may the server.
  private static func pair(_ own: [JSON], with stored: [JSON], guessesValues: Bool = true) -> [Int?] {
    var equal = Dictionary(grouping: stored.indices.reversed()) { stored[$0].elementID ?? stored[$0] }
    var matches = own.map { equal[$0.elementID ?? $0]?.popLast() }
    var left = equal.values.joined().sorted()
    // The closest fit counts first. The last is for a server that makes a slug of each text, and sorts the slugs.
    let fits: [(_ own: JSON, _ stored: JSON) -> Bool] = [
      { $0.isSaved(as: $1) }, { $0.isStored(as: $1) },
      { $0.text?.letters.isEmpty == false && $0.text?.letters == $1.text?.letters },
    ]
    // An element with fewer keys may also fit the stored form of one with more, so it chooses later.
    let order = own.indices.sorted { own[$0].object?.count ?? 0 > own[$1].object?.count ?? 0 }
    for fit in fits {
      for index in order where matches[index] == nil {
        matches[index] = left.firstIndex { fit(own[index], stored[$0]) }.map { left.remove(at: $0) }
      }
    }
    let isInOrder = own.count == stored.count && zip(matches, 0...).allSatisfy { $0 ?? $1 == $1 }
    // A plain value that fits none may be what the app has decoded in its place, such as an enum's fallback case.
    for index in own.indices where matches[index] == nil && (own[index].object != nil || guessesValues) {
      let fields = own[index].object ?? [:]
      let scores = left.map { other in fields.count { stored[other].object?.value(for: $0).map($1.isStored) == true } }
      let best = scores.max() ?? 0
      let candidates = zip(left, scores).filter { $1 == best }.map(\.0)
      guard own.count == stored.count || best * 2 > fields.count else { continue }
      matches[index] = candidates.count == 1 ? candidates[0] : candidates.first { isInOrder && $0 == index }
      left.removeAll { $0 == matches[index] }
    }
    return matches
  }
}

extension JSON {
  fileprivate var typedTexts: RecordFields { object?.filter(\.value.isTypedText) ?? [:] }

  /// The id of an object, unless it is a placeholder.
  var elementID: JSON? {
    object?.value(for: "id").flatMap { $0.isPlaceholderID ? nil : $0 }
  }
}
