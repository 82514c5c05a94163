import WebGroundwork

/// The types that are not read through their `init(from:)`, and the conversions between them.
extension LooseDecoder {
  private static let flags: [String: Bool] = ["0": false, "1": true, "false": false, "true": true]
  private static let numberDecoder: JSONDecoder = JSONDecoder()

  /// Decodes a date, a number, a text or another scalar. Returns nil for any other type.
  func scalar<Value: Decodable>(_ type: Value.Type) throws -> Value? {
    if type == Date.self { return try date() as? Value }
    if type == JSON.self { return try JSON(from: base) as? Value }
    // `JSONDecoder` has rules of its own for these. A number's `init(from:)` would come back here without end.
    let isOther = type == String.self || type == Bool.self || type == URL.self || type == Data.self
    guard
      isOther || type == Int.self || type == Double.self || type == Decimal.self || type == Float.self
        || type is any FixedWidthInteger.Type
    else { return nil }
    let value = try base.singleValueContainer()
    do {
      return try value.decode(type)
    } catch {
      if let converted = convert(value, to: type, isNumber: !isOther) {
        if attempt.converts { return converted }
        attempt.couldConvert = true
      }
      // Foundation's error for a number that does not fit its type has no path.
      throw error as? DecodingError ?? unreadable(because: error)
    }
  }

  private func convert<Value: Decodable>(_ value: any SingleValueDecodingContainer, to type: Value.Type, isNumber: Bool)
    -> Value?
  {
    if isNumber {
      guard let text = try? value.decode(String.self), text.first == "-" || text.first?.isNumber == true else {
        return nil
      }
      return try? Self.numberDecoder.decode(type, from: Data(text.utf8))
    }
    guard let text = (try? JSON(numberIn: value))?.scalarText ?? (try? value.decode(String.self)) else { return nil }
    return type == Bool.self ? Self.flags[text] as? Value : text as? Value
  }

  /// An app's own date strategy comes first.
  private func date() throws -> Date {
    let value = try base.singleValueContainer()
    var ownError: (any Error)?
    if attempt.pass.hasOwnDates || value.decodeNil() {
      do { return try value.decode(Date.self) } catch { ownError = error }
    }
    let text = (try? value.decode(String.self)) ?? ""
    if let date = Date(iso8601: text) ?? Date(httpDate: text) { return date }
    if let date = Date(iso8601: text + "Z") {
      if attempt.pass.assumesUTC { return date }
      let form = "a `Date`, because its time has no offset. If that time is in UTC, set `conventions.assumesUTC = true`"
      throw unreadable(because: JSONFault.ExpectedForm(form))
    }
    let form =
      CalendarDay(text)?.description == text
      ? "a `Date`, because it is a day with no time. Use a `CalendarDay`"
      : ownError == nil ? "an ISO 8601 date with a time and an offset. For another form, set `options.decoder`" : nil
    throw form.map { unreadable(because: JSONFault.ExpectedForm($0)) } ?? ownError as? DecodingError
      ?? unreadable(because: ownError)
  }

  private func unreadable(because cause: (any Error)?) -> DecodingError {
    .dataCorrupted(.init(codingPath: codingPath, debugDescription: "The value is unreadable.", underlyingError: cause))
  }
}
