import Foundation

extension Date {
  /// Making a formatter costs far more than using it.
  private static let httpFormatter: DateFormatter = makeFormatter("EEE, dd MMM yyyy HH:mm:ss zzz")

  /// Reads the usual form of an HTTP date, such as `Fri, 15 Jan 2027 08:00:00 GMT`.
  package init?(httpDate text: String) {
    guard text.utf8.count == 29, text.hasSuffix(" GMT"), let date = Self.httpFormatter.date(from: text) else {
      return nil
    }
    self = date
  }

  /// Reads the three forms of date that HTTP allows. A two-digit year is at most 50 years ahead (RFC 9110, 5.6.7).
  package init?(httpDate text: String, now: Date) {
    func read(_ format: String) -> Date? {
      let formatter = Self.makeFormatter(format)
      formatter.twoDigitStartDate = now - 50 * 365.25 * 86_400
      return formatter.date(from: text)
    }
    let date =
      Date(httpDate: text) ?? read("EEEE, dd-MMM-yy HH:mm:ss zzz") ?? read("EEE, dd MMM yy HH:mm:ss zzz")
      ?? read("EEE MMM d HH:mm:ss yy")
    guard let date else { return nil }
    self = date
  }

  private static func makeFormatter(_ format: String) -> DateFormatter {
    let formatter = DateFormatter()
    formatter.locale = Locale(identifier: "en_US_POSIX")
    formatter.timeZone = TimeZone(secondsFromGMT: 0)
    formatter.dateFormat = format
    return formatter
  }
}
