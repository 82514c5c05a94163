extension Dictionary where Key == String {
  /// The key itself if it is present, or else the smallest key that is another spelling of it and is not taken.
  package func spelling(of key: String, besides isTaken: (String) -> Bool = { _ in false }) -> String? {
    index(forKey: key) != nil ? key : keys.firstSpelling(of: key, besides: isTaken)
  }
}

extension Sequence<String> {
  /// The smallest of these keys that is a spelling of `key` and is not taken. The choice does not depend on their order.
  package func firstSpelling(of key: String, besides isTaken: (String) -> Bool) -> String? {
    filter { $0.isSpelling(of: key) && !isTaken($0) }.min()
  }
}
