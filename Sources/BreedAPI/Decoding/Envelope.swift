import WebGroundwork

/// What stands beside a page's list of records, and whether that says that something went wrong.
struct Envelope: Sendable {
  /// The objects on the way to the list, the outermost first.
  let wrappers: [JSONNode]
  /// Their members, bar the list and the way to it.
  let members: [JSONNode]

  init(around listPath: [String], in root: JSONNode) {
    wrappers = listPath.indices.compactMap { root.node(at: listPath[..<$0]) }
    members = wrappers.flatMap(\.children).filter { !listPath.starts(with: $0.path) }
  }

  /// The members, and all that the objects among them hold.
  var allValues: [JSONNode] { members + members.flatMap(\.descendants) }

  var claimsSuccess: Bool { members.contains { ["success", "ok"].contains($0.key) && $0.value.flag == true } }

  /// A message, if nothing says that all went well.
  var complaint: JSONNode? {
    let verdicts = members.filter { ["success", "ok", "status", "code", "message"].contains($0.key) }
    guard !verdicts.contains(where: { Self.indicatesSuccess($0.value.description.lowercased()) }) else { return nil }
    return members.first { ["message", "detail"].contains($0.key) && !$0.isBlank }
  }

  /// The member of `object` that says that the reply is an error. No list of words knows every error reply, so this one
  /// is not meant to grow: ``DataLossGuard`` catches the rest.
  static func error(in object: JSONNode) -> JSONNode? {
    object.children.first { member in
      var said: String { member.value.description.lowercased() }
      return switch member.key {
      case "success", "ok": said == "false"
      case "status": ["error", "fail", "failed", "failure"].contains(said) || (400..<600).contains(Int(said) ?? 0)
      case "error", "errors": !member.isBlank && said != "false" && said != "0"
      default: false
      }
    }
  }

  private static func indicatesSuccess(_ text: String) -> Bool {
    if ["true", "200", "ok"].contains(text) { return true }
    let words = text.split { !$0.isLetter }
    let isDenied = words.contains("not") || words.contains("no") || words.contains("without")
    return !isDenied && words.contains { $0.hasPrefix("success") }
  }
}
