// These are inlinable because a query looks a key up in every breed, which unspecialised code would slow down.

extension Collection<String> {
  /// The key itself if it is among these, or else the smallest that is another spelling of it and is not taken. The
  /// choice does not depend on their order.
  @inlinable package func spelling(of key: String, besides isTaken: (String) -> Bool = { _ in false }) -> String? {
    contains(key) ? key : filter { $0.isSpelling(of: key) && !isTaken($0) }.min()
  }
}

extension Dictionary where Key == String {
  @inlinable package func spelling(of key: String, besides isTaken: (String) -> Bool = { _ in false }) -> String? {
    keys.spelling(of: key, besides: isTaken)
  }

  @inlinable package subscript(anySpellingOf key: String) -> Value? {
    self[key] ?? spelling(of: key).flatMap { self[$0] }
  }
}
