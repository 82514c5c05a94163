import WebGroundwork

/// The times, in seconds, on which the rules for changes rely.
enum RecordTimes {
  /// How old a read may be that an update or a create relies on.
  static let freshTime: TimeInterval = 60
  /// For how long a list that was read to its end counts as known, and for how long reads look for an unconfirmed
  /// create.
  static let knownTime: TimeInterval = 600
  /// For how long a server may go on working on a write after its connection was lost.
  static let shortSettlingTime: TimeInterval = 10
  /// For how long a server may go on working on a write after a time-out, a server error, a web page in place of JSON,
  /// or a kill of the app.
  static let longSettlingTime: TimeInterval = 60
  /// By how much the server's clock and time zone may differ from the device's.
  static let clockError: TimeInterval = 86_400

  static func settlingTime(after error: any Error) -> TimeInterval {
    (error as? BreedError)?.reason == .connectionLost ? shortSettlingTime : longSettlingTime
  }
}
