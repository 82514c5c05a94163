import Foundation
import WebGroundwork

/// A day of the Gregorian calendar, with no time and no time zone, such as a birthday or a due date.
///
/// It is written as `"2027-01-15"`. It is read from that, or from a moment at midnight.
///
/// ```swift
/// let due = CalendarDay(picker.date, in: .current)
/// ```
public struct CalendarDay: Sendable, Hashable, Comparable, CustomStringConvertible {
  /// The year, from 1 to 9999.
  public let year: Int
  /// The month, from 1 to 12.
  public let month: Int
  /// The day of the month, from 1.
  public let day: Int

  /// Creates a day. One that does not exist, such as 30 February, cannot be encoded.
  public init(year: Int, month: Int, day: Int) {
    self.year = year
    self.month = month
    self.day = day
  }

  /// Creates the day on which a moment falls in a time zone.
  public init(_ date: Date, in timeZone: TimeZone) {
    let parts = Self.calendar(in: timeZone).dateComponents([.year, .month, .day], from: date)
    self.init(year: parts.year ?? 0, month: parts.month ?? 0, day: parts.day ?? 0)
  }

  /// Reads a day, or a moment at midnight. Such a moment names its own day, whatever its offset.
  package init?(_ text: String) {
    let text = Date(httpDate: text)?.iso8601 ?? text
    let numbers = text.utf8.prefix(10).split(separator: UInt8(ascii: "-")).compactMap { Int(Substring($0)) }
    guard numbers.count == 3 else { return nil }
    self.init(year: numbers[0], month: numbers[1], day: numbers[2])
    guard exists, text.hasPrefix(description) else { return nil }
    let time = text.dropFirst(10)
    guard !time.isEmpty else { return }
    let offset = time.dropFirst().drop { "0:.".contains($0) }
    let isOffset = ["+", "-"].contains(offset.first) && offset.dropFirst().allSatisfy { $0.isNumber || $0 == ":" }
    guard time.hasPrefix("T00:00") || time.hasPrefix(" 00:00"), offset.isEmpty || offset == "Z" || isOffset else {
      return nil
    }
  }

  /// The first moment of the day in a time zone.
  public func date(in timeZone: TimeZone) -> Date {
    Self.calendar(in: timeZone).date(from: DateComponents(year: year, month: month, day: day)) ?? .distantPast
  }

  /// The day as it is sent, such as `2027-01-15`.
  public var description: String {
    func pad(_ number: Int, to width: Int) -> String {
      String(repeating: "0", count: max(width - String(number).utf8.count, 0)) + String(number)
    }
    return "\(pad(year, to: 4))-\(pad(month, to: 2))-\(pad(day, to: 2))"
  }

  /// Whether the first day is the earlier one.
  public static func < (lhs: CalendarDay, rhs: CalendarDay) -> Bool {
    (lhs.year, lhs.month, lhs.day) < (rhs.year, rhs.month, rhs.day)
  }

  private var exists: Bool {
    let isLeapYear = year.isMultiple(of: year.isMultiple(of: 100) ? 400 : 4)
    let length = month == 2 ? (isLeapYear ? 29 : 28) : [4, 6, 9, 11].contains(month) ? 30 : 31
    return (1...9999).contains(year) && (1...12).contains(month) && (1...length).contains(day)
  }

  private static func calendar(in timeZone: TimeZone) -> Calendar {
    var calendar = Calendar(identifier: .gregorian)
    calendar.timeZone = timeZone
    return calendar
  }
}

extension CalendarDay: Codable {
  /// Reads a day, or a moment at midnight. Any other moment is an error, since its day depends on a time zone.
  public init(from decoder: any Decoder) throws {
    guard let day = CalendarDay(try decoder.singleValueContainer().decode(String.self)) else {
      let form = JSONFault.ExpectedForm("a day such as 2027-01-15, or a moment at midnight")
      throw DecodingError.dataCorrupted(
        .init(codingPath: decoder.codingPath, debugDescription: "Expected \(form.words).", underlyingError: form))
    }
    self = day
  }

  /// Writes the day as `"2027-01-15"`.
  public func encode(to encoder: any Encoder) throws {
    // Rails would store a day that does not exist as `null`, and report a success.
    guard exists else {
      throw EncodingError.invalidValue(
        self, .init(codingPath: encoder.codingPath, debugDescription: "The day \(self) does not exist."))
    }
    try description.encode(to: encoder)
  }
}
