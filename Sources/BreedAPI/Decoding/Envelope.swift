import WebGroundwork

/// The metadata of a page: every value outside its list of records. It also detects an error reply.
struct Envelope: Sendable {
  /// The objects that enclose the list, outermost first.
  let wrappers: [JSONNode]
  /// The members of those objects, except the list and the objects that enclose it.
  let members: [JSONNode]

  init(around listPath: [String], in root: JSONNode) {
    wrappers = listPath.indices.compactMap { root.node(at: listPath[..<$0]) }
    members = wrappers.flatMap(\.children).filter { !listPath.starts(with: $0.path) }
  }

  /// The members, and recursively the members of any objects among them.
  var allValues: [JSONNode] { members + members.flatMap(\.descendants) }

  var hasSuccessFlag: Bool { members.contains { ["success", "ok"].contains($0.key) && $0.value.flag == true } }

  /// A message in the metadata, unless another member indicates success.
  var errorMessage: JSONNode? {
    let statusMembers = members.filter { ["success", "ok", "status", "code", "message"].contains($0.key) }
    guard !statusMembers.contains(where: { Self.indicatesSuccess($0.value.description.lowercased()) }) else {
      return nil
    }
    return members.first { ["message", "detail"].contains($0.key) && !$0.isBlank }
  }

  /// Returns the member of `object` that marks the reply as an error. A list of keywords cannot recognise every error
  /// reply, so do not extend this one: ``DataLossGuard`` catches the rest.
  static func error(in object: JSONNode) -> JSONNode? {
    object.children.first { member in
      var text: String { member.value.description.lowercased() }
      return switch member.key {
      case "success", "ok": text == "false"
      case "status": ["error", "fail", "failed", "failure"].contains(text) || (400..<600).contains(Int(text) ?? 0)
      case "error", "errors": !member.isBlank && text != "false" && text != "0"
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
