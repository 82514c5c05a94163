import WebGroundwork

/// The rows in which the person is typing. A field that is bound to a row edits it with each keystroke, also when a
/// conflict has only just appeared, and such an edit must not count as the answer to it.
struct TypingLog: Sendable {
  /// After a pause of so many seconds, the person can have seen a conflict.
  private static let pause: TimeInterval = 5

  /// When each row was last edited.
  private var dates: [RowID: Date] = [:]
  private var latest: Date?

  /// Notes an edit, and returns whether it follows the row's last one with no pause.
  mutating func noteEdit(of row: RowID, at now: Date) -> Bool {
    if !now.isWithin(Self.pause, after: exchange(&latest, with: now)) { dates = [:] }
    let last = dates.updateValue(now, forKey: row)
    // Keystrokes take time, so a test's edits on a clock that stands still are none.
    return last != now && now.isWithin(Self.pause, after: last)
  }
}
