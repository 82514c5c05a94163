import WebGroundwork

/// A body, parsed for comparison. JSON and forms are equal regardless of their order, spacing and escapes.
struct Body: Sendable {
  enum Kind {
    case json, form, multipart, other
  }

  /// One value of a body, a query or the headers.
  struct Part: Sendable, Hashable {
    /// Such as "the query item" or "the JSON key".
    let place: String
    /// The keys that lead to it; one, except in JSON, where a place in a list is `[0]`.
    let keys: [String]
    /// Nil for a name with no `=` after it.
    let value: String?
    /// Tells the JSON text "1" from the number.
    var isText: Bool = true

    var name: String { keys.joined(separator: ".").replacingOccurrences(of: ".[", with: "[") }

    func isSecret(by redaction: Stubs.Redaction) -> Bool {
      keys.contains { redaction.sensitivity(of: $0, inJSON: place == Body.jsonPlace) != .ordinary }
    }
  }

  private static let jsonPlace: String = "the JSON key"

  let data: Data
  /// Nil unless it is UTF-8 text.
  let text: String?
  let kind: Kind
  private let contentType: String?

  /// A request with no stated type goes out as a form.
  init(_ data: Data, contentType: String?) {
    self.data = Data(data)
    text = Self.text(of: data)
    self.contentType = contentType
    let type = contentType?.lowercased()
    let first = data.first { $0 > 0x20 && $0 < 0x80 }
    let isText = text != nil
    if type?.hasPrefix("multipart/") == true {
      kind = .multipart
    } else if isText, first == UInt8(ascii: "{") || first == UInt8(ascii: "[") {
      kind = .json
    } else if isText, type?.contains("x-www-form-urlencoded") ?? data.contains(UInt8(ascii: "=")) {
      kind = .form
    } else {
      kind = .other
    }
  }

  func rewritten(by rewrite: ((String) -> String)?) -> Body {
    guard let rewrite, let text, !text.isEmpty else { return self }
    return Body(Data(rewrite(text).utf8), contentType: contentType)
  }

  var parts: [Part] {
    if kind == .json, let json = try? JSON(parsing: data) { return Self.parts(of: json, at: []) }
    if kind == .form {
      return Address.sorted(formFields).map { Part(place: "the form field", keys: [$0.name], value: $0.value) }
    }
    if kind == .multipart, case let fields = multipartFields, !fields.isEmpty {
      return fields.map { Part(place: "the form field", keys: [$0.name], value: Self.spelling(of: data[$0.range])) }
    }
    return data.isEmpty ? [] : [Part(place: "the body", keys: [], value: Self.spelling(of: data))]
  }

  /// The text fields of a form of either kind.
  var formFields: [Address.Parameter] {
    guard kind == .multipart else { return kind == .form ? Address.parameters(in: text ?? "", plusIsSpace: true) : [] }
    return multipartFields.map { Address.Parameter(name: $0.name, value: Self.text(of: data[$0.range])) }
  }

  /// Each field's name and the place of its content. The boundary, which is new in every request, plays no part.
  var multipartFields: [(name: String, fileName: String?, range: Range<Int>)] {
    guard kind == .multipart, let boundary = Self.parameter("boundary", in: contentType ?? "") else { return [] }
    var fields: [(name: String, fileName: String?, range: Range<Int>)] = []
    var delimiter = data.range(of: Data("--\(boundary)".utf8))
    while let start = delimiter?.upperBound, let gap = data.range(of: Data("\r\n\r\n".utf8), in: start..<data.count) {
      delimiter = data.range(of: Data("\r\n--\(boundary)".utf8), in: gap.upperBound..<data.count)
      guard let end = delimiter?.lowerBound else { break }
      let head = String(decoding: data[start..<gap.lowerBound], as: UTF8.self)
      fields.append(
        (Self.parameter("name", in: head) ?? "", Self.parameter("filename", in: head), gap.upperBound..<end))
    }
    return fields
  }

  private static func parts(of json: JSON, at keys: [String]) -> [Part] {
    switch json {
    case .object(let members) where !members.isEmpty:
      members.sorted { $0.key < $1.key }.flatMap { parts(of: $0.value, at: keys + [$0.key]) }
    case .list(let items) where !items.isEmpty:
      items.enumerated().flatMap { parts(of: $1, at: keys + ["[\($0)]"]) }
    case .text(let text):
      [Part(place: jsonPlace, keys: keys, value: text)]
    default:
      [Part(place: jsonPlace, keys: keys, value: String(decoding: json.data, as: UTF8.self), isText: false)]
    }
  }

  static func parameter(_ name: String, in header: String) -> String? {
    guard let start = header.range(of: #";\s*\#(name)="#, options: [.regularExpression, .caseInsensitive]) else {
      return nil
    }
    let rest = header[start.upperBound...]
    return String(
      rest.hasPrefix("\"") ? rest.dropFirst().prefix { $0 != "\"" } : rest.prefix { $0 != ";" && !$0.isWhitespace })
  }

  private static func text(of data: Data) -> String? {
    let text = String(decoding: data, as: UTF8.self)
    return text.utf8.elementsEqual(data) && !data.contains(0) ? text : nil
  }

  private static func spelling(of data: Data) -> String { text(of: data) ?? "base64:" + data.base64EncodedString() }
}

extension [Body.Part] {
  /// Describes the first difference between `found` and these parts, with secrets redacted. Returns nil if there is
  /// none.
  func difference(from found: [Body.Part], redaction: Stubs.Redaction, fits: (Body.Part, Body.Part) -> Bool = (==))
    -> String?
  {
    func label(_ part: Body.Part) -> String { part.keys.isEmpty ? "the body" : "\(part.place) \"\(part.name)\"" }
    func shown(_ part: Body.Part) -> String {
      guard let value = part.value.map(Redactor.forMessages.url) else { return "without a value" }
      return part.isText ? "\"\(value.prefix(80))\(value.count > 80 ? "…" : "")\"" : value
    }
    var rest = found
    for expected in self {
      guard let index = rest.firstIndex(where: { $0.keys == expected.keys && $0.place == expected.place }) else {
        return "that \(label(expected)) is missing"
      }
      let actual = rest.remove(at: index)
      guard !fits(actual, expected) else { continue }
      guard !actual.keys.isEmpty else { return "that the body differs" }
      if actual.isSecret(by: redaction) || actual.isSecret(by: .standard) || shown(actual) == shown(expected) {
        return "that \(label(actual)) differs"
          + (shown(actual).hasSuffix("…\"") && !actual.isSecret(by: redaction) ? "" : " (both values are redacted)")
      }
      return "that \(label(actual)) is \(shown(actual)), not \(shown(expected))"
    }
    return rest.first.map { "that \(label($0)) was not expected" }
  }
}
