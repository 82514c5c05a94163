import Foundation

extension Date {
  /// The Foundation of iOS 16 needs to be told whether a time has a fraction.
  private static let wholeStyle: ISO8601FormatStyle = ISO8601FormatStyle()
  private static let fractionStyle: ISO8601FormatStyle = ISO8601FormatStyle(includingFractionalSeconds: true)

  /// Reads a date and time with an offset. A space may stand for the T, as RFC 3339 allows. The seconds may be
  /// absent, since Java leaves them out when they are zero. Ruby puts a space before the offset, or before `UTC`.
  package init?(iso8601 text: String) {
    var text = text
    if let gap = text.utf8.firstIndex(of: UInt8(ascii: " ")), text.utf8[..<gap].count == "2027-01-15".utf8.count {
      text.replaceSubrange(gap...gap, with: "T")
      if text.hasSuffix(" UTC") { text = text.dropLast(" UTC".count) + "Z" }
      text = text.replacing(" +", with: "+").replacing(" -", with: "-")
    }
    let afterMinutes = text.utf8.dropFirst("2027-01-15T08:00".utf8.count)
    if afterMinutes.first.map("Z+-".utf8.contains) == true,
      text.utf8.dropFirst("2027-01-15T08".utf8.count).first == UInt8(ascii: ":")
    {
      text.insert(contentsOf: ":00", at: afterMinutes.startIndex)
    }
    let style = text.utf8.contains(UInt8(ascii: ".")) ? Self.fractionStyle : Self.wholeStyle
    guard let date = try? style.parse(text) else { return nil }
    self = date
  }

  /// In UTC, with milliseconds if it has any. The style cuts a fraction off, so half a millisecond is added to round
  /// it.
  package var iso8601: String {
    (self + 0.0005).formatted(Self.fractionStyle).replacingOccurrences(of: ".000", with: "")
  }
}
