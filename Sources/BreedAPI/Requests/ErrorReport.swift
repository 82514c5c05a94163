import WebGroundwork

/// What the JSON of a refusal says: the errors of fields, in the forms that backends send, and a summary.
struct ErrorReport {
  struct FieldError {
    let field: String
    let message: String
  }

  /// Which values count as a field's message. A strict form is used where the JSON may hold other things than errors,
  /// and `any` where its key says that it holds errors.
  private enum Form {
    /// A text in a list.
    case listedText
    /// An object with a code and a message.
    case codedObject
    case any
  }

  private typealias Object = [String: JSON]

  /// The keys under which an object has its message, best first.
  private static let messageKeys: [String] = [
    "message", "msg", "defaultMessage", "detail", "description", "error_description", "reason", "error", "errors",
    "_error", "details", "title", "messages",
  ]

  /// The errors in the order in which the server listed them, or sorted by key if the server sent an object.
  private(set) var fieldErrors: [FieldError] = []
  /// The first error of a field, or else the server's message.
  private(set) var summary: String?

  init(in body: Data?, status: Int?) {
    guard let body, let root = JSON(withinLimits: body) else { return }
    // With another status, such as a 405, an object of lists is about something other than the fields.
    let isAboutContent = status.map { (200..<300).contains($0) || [400, 409, 422].contains($0) } ?? true
    if let object = root.object { fieldErrors = Self.fieldErrors(in: object, isAboutContent: isAboutContent) }
    summary =
      fieldErrors.first.map { $0.field.isEmpty ? $0.message : "\($0.field): \($0.message)" } ?? Self.message(in: root)
  }

  /// The member with which a JSON object reports an error, by the rule for a feed.
  static func marker(in body: Data) -> JSONNode? {
    guard (try? JSONScanner(of: body)) != nil, let tree = try? JSONTree.parse(body, unless: Cancellation()) else {
      return nil
    }
    return Envelope.error(in: JSONNode(value: tree))
  }

  private static func fieldErrors(in root: Object, isAboutContent: Bool) -> [FieldError] {
    let lists = [
      root["errors"], root["detail"], root["details"], root["extra"],
      root["error"]?.object?["details"]?.object?["errors"],
      root["data"]?.list?.first?.object?["instancePath"] == nil ? nil : root["data"],
    ]
    let entries = lists.flatMap { $0?.list ?? [] }.compactMap(\.object)
      .filter { entry in messageKeys.contains { entry[$0]?.text != nil } }
    guard entries.isEmpty, isAboutContent else { return entries.compactMap(fieldError) }
    // Phoenix sends `{"errors": {"detail": "Bad Request"}}`.
    let isGeneral: (String, JSON) -> Bool = {
      ["detail", "message", "code", "status"].contains($0) && $1.scalarText != nil
    }
    if let fields = (root["errors"] ?? root["_issues"])?.object {
      // Flask's webargs puts the fields under the part of the request.
      let part = fields.count == 1 ? fields["json"]?.object : nil
      return fields.allSatisfy(isGeneral) ? [] : errors(in: .object(part ?? fields), as: .any)
    }
    // PocketBase has its field errors under `data`. Other servers use that key for anything, so the form is strict.
    if let fields = root["data"], root["message"]?.text != nil { return errors(in: fields, as: .codedObject) }
    if let fields = root["error"], root.count == 1 { return errors(in: fields, as: .listedText) }
    // Django and Rails send the fields alone, each with a list.
    let isBare =
      root["errors"] == nil && root["error"] == nil && root.values.allSatisfy { $0.list != nil || $0.object != nil }
    return isBare ? errors(in: .object(root), as: .listedText) : []
  }

  /// The messages in a tree whose keys are fields.
  private static func errors(in value: JSON, at path: [String] = [], as form: Form) -> [FieldError] {
    func error(_ value: JSON, isInList: Bool) -> [FieldError]? {
      let stated = (value.object?["message"] ?? value.object?["msg"])?.text
      let message: String? =
        switch form {
        case .listedText: isInList ? value.text : nil
        case .codedObject: value.object?["code"] == nil ? nil : stated
        case .any: value.text ?? stated
        }
      return path.isEmpty ? nil : message.map { [FieldError(field: path.joined(separator: "."), message: $0)] }
    }
    if let items = value.list {
      return items.enumerated().flatMap { error($1, isInList: true) ?? errors(in: $1, at: path + ["\($0)"], as: form) }
    }
    let members = (value.object ?? [:]).sorted { $0.key < $1.key }
    return error(value, isInList: false) ?? members.flatMap { errors(in: $1, at: path + [$0], as: form) }
  }

  /// An item of a list of errors, if it names a field.
  private static func fieldError(in entry: Object) -> FieldError? {
    guard let field = field(in: entry), !field.isEmpty, let message = message(in: .object(entry)) else { return nil }
    return FieldError(field: field, message: message)
  }

  private static func field(in entry: Object) -> String? {
    if let place = entry["loc"]?.list {
      // FastAPI starts with the part of the request, and follows that with an offset if the body is not JSON.
      let steps = place.dropFirst(["body", "query", "path", "header", "cookie"].contains(place.first?.text) ? 1 : 0)
      return steps.contains { $0.text != nil } ? steps.compactMap(\.scalarText).joined(separator: ".") : nil
    }
    if let pointer = (entry["source"]?.object ?? entry)["pointer"]?.text {
      let steps = pointer.split(separator: "/").drop { $0 == "#" }
      // JSON:API has the fields under `data/attributes` and `data/relationships`.
      return steps.dropFirst(steps.first == "data" ? 2 : 0).joined(separator: ".")
    }
    if let pointer = entry["instancePath"]?.text {
      // Ajv reports a missing field at the object that lacks it.
      let missing = entry["params"]?.object?["missingProperty"]?.text ?? ""
      return (pointer + "/" + missing).split(separator: "/").joined(separator: ".")
    }
    // Kinto sends a field as `name`, beside a `location`. With no `location`, `name` is the name of the error.
    let field =
      entry["field"] ?? entry["path"] ?? entry["param"] ?? entry["key"]
      ?? (entry["location"] == nil ? nil : entry["name"])
    return field?.text ?? field?.list?.compactMap(\.scalarText).joined(separator: ".")
  }

  private static func message(in value: JSON) -> String? {
    // A lazy search would evaluate its match twice at each level.
    let members = value.object ?? [:]
    let keys = messageKeys + members.keys.filter { $0.hasSuffix("_error") && !messageKeys.contains($0) }.sorted()
    for part in value.list ?? keys.compactMap({ members[$0] }) {
      if let message = message(in: part) { return message }
    }
    return value.text.flatMap { $0.trimmed.isEmpty ? nil : $0 }
  }
}
