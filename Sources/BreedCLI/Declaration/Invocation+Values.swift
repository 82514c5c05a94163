extension Invocation {
  func count(_ option: Option) throws(Exit) -> Int? {
    guard let text = self[option] else { return nil }
    guard let count = Int(text), count >= 0 else { throw .usage("\(option.flag) takes a whole number, such as 10.") }
    return count
  }

  /// Reads seconds, or amounts with units such as `15m` and `1h30m`.
  func duration(_ option: Option) throws(Exit) -> Duration? {
    guard let text = self[option] else { return nil }
    let units: [Substring: Double] = ["ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800]
    var (rest, seconds) = (text[...], 0.0)
    while !rest.isEmpty {
      let amount = rest.prefix { "0123456789.".contains($0) }
      let unit = rest.dropFirst(amount.count).prefix(while: \.isLetter)
      guard let number = Double(amount), let scale = amount == text ? 1 : units[unit] else {
        throw .usage("\(option.flag) takes seconds, or a time such as 90s, 15m, 1h30m or 2d.")
      }
      seconds += number * scale
      rest = rest.dropFirst(amount.count + unit.count)
    }
    return .seconds(min(seconds, 1e9))
  }
}
