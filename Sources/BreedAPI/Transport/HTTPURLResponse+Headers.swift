import BreedSupport

extension HTTPURLResponse {
  /// Whether the status promises the whole resource.
  package var isSuccess: Bool { (200..<300).contains(statusCode) && statusCode != 206 }

  package func header(_ name: String) -> String? {
    value(forHTTPHeaderField: name)?.trimmed
  }

  /// The time until the date in a header, by the server's own clock if it sent one, since ours may be wrong.
  package func timeUntilDate(in name: String, now: Date) -> TimeInterval? {
    header(name).flatMap(Self.date).map { $0.timeIntervalSince(header("Date").flatMap(Self.date) ?? now) }
  }

  func retryAfter(now: Date) -> Duration? {
    // TheCatAPI sends `Retry-After-Seconds` with every reply, so it counts only along with a 429.
    let text = header("Retry-After") ?? (statusCode == 429 ? header("Retry-After-Seconds") : nil)
    guard let seconds = text.flatMap(Double.init) ?? timeUntilDate(in: "Retry-After", now: now), !seconds.isNaN
    else { return nil }
    return .seconds(min(max(seconds, 0), 1e9))
  }

  /// Reads the three forms of date that HTTP allows.
  private static func date(_ text: String) -> Date? {
    let formatter = DateFormatter()
    formatter.locale = Locale(identifier: "en_US_POSIX")
    formatter.timeZone = TimeZone(secondsFromGMT: 0)
    formatter.twoDigitStartDate = Date(timeIntervalSince1970: 946_684_800)
    for format in ["EEE, dd MMM yyyy HH:mm:ss zzz", "EEEE, dd-MMM-yy HH:mm:ss zzz", "EEE MMM d HH:mm:ss yyyy"] {
      formatter.dateFormat = format
      if let date = formatter.date(from: text) { return date }
    }
    return nil
  }
}
