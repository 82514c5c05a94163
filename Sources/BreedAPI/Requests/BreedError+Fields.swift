import WebGroundwork

extension BreedError {
  /// What the server found wrong with each field, by the server's keys. It is empty if the refusal names no field.
  ///
  /// The key of a field inside an object or a list is a path, such as `care.food` or `tags.0`.
  public var fieldErrors: [String: [String]] {
    Dictionary(grouping: ErrorReport(in: body, status: httpStatus).fieldErrors, by: \.field)
      .mapValues { $0.map(\.message) }
  }

  /// The messages for a field and for the fields inside it. Its key may be in any spelling, with or without `_id`.
  ///
  /// ```swift
  /// let note = error.messages(for: "dueOn").first
  /// ```
  public func messages(for key: String) -> [String] {
    let errors = ErrorReport(in: body, status: httpStatus).fieldErrors
    func messages(at key: String) -> [String] {
      errors.filter { error in
        // ASP.NET starts a path with `$`, Kinto with its wrapper, and Django Ninja with the name of an argument.
        let path = error.field.keyPath
        return path.starts(with: key.keyPath)
          || (["$", "data", "payload"].contains(path.first) && path.dropFirst().starts(with: key.keyPath))
      }.map(\.message)
    }
    guard !key.keyPath.isEmpty else { return errors.filter { $0.field == key }.map(\.message) }
    let own = messages(at: key)
    guard own.isEmpty else { return own }
    let words = key.snakeCased
    return messages(at: words.hasSuffix("_id") && words != "_id" ? String(words.dropLast(3)) : words + "_id")
  }
}

extension String {
  /// The steps of a path such as `items[0].name`, normalised for comparison.
  fileprivate var keyPath: [String] { split { ".[]".contains($0) }.map { String($0).looseKey } }
}
