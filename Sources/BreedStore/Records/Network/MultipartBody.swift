import WebGroundwork

/// A record's fields and files as `multipart/form-data`.
struct MultipartBody {
  struct File: Sendable {
    let key: String
    let name: String
    let bytes: Data
  }

  private static let types: [String: String] = [
    "jpg": "image/jpeg", "jpeg": "image/jpeg", "png": "image/png", "gif": "image/gif", "webp": "image/webp",
    "heic": "image/heic", "pdf": "application/pdf", "txt": "text/plain", "csv": "text/csv", "m4a": "audio/mp4",
    "mp3": "audio/mpeg", "mp4": "video/mp4", "mov": "video/quicktime",
  ]

  /// How a server reads a list or an object in a form.
  private enum Style {
    /// A list is repeated parts, and an object is JSON.
    case django
    /// As in `items[][name]`. A new element begins where a key comes again.
    case rails
    /// As in `items[0][name]`.
    case php
  }

  private let style: Style
  private let boundary: String
  private(set) var data: Data

  /// With a wrapper, the parts are named as in `note[photo]`. `method` is sent as the part `_method`. The boundary is
  /// made from `id`.
  init(_ fields: RecordFields, files: [File], wrapper: String?, method: String?, id: UUID = UUID()) {
    boundary = "breeds-" + id.uuidString
    style = wrapper != nil ? .rails : method != nil ? .php : .django
    data = Data(capacity: files.reduce(fields.data.count + 4096) { $0 + $1.bytes.count })
    func name(_ key: String) -> String { wrapper.map { "\($0)[\(key)]" } ?? key }
    if let method { add(.text(method), named: "_method") }
    for (key, value) in fields.sorted(by: { $0.key < $1.key }) where !files.contains(where: { $0.key == key }) {
      add(value, named: name(key))
    }
    for file in files {
      let type = Self.types[file.name.split(separator: ".").last?.lowercased() ?? ""] ?? "application/octet-stream"
      // With no name, a server takes the part for a text.
      let fileName = Self.escaped(file.name.isEmpty ? "file" : file.name)
      add(file.bytes, named: name(file.key), rest: "; filename=\"\(fileName)\"\r\nContent-Type: \(type)")
    }
    data += "--\(boundary)--\r\n".utf8
  }

  var contentType: String { "multipart/form-data; boundary=\(boundary)" }

  private mutating func add(_ value: JSON, named name: String) {
    if let items = value.list, style != .django || items.allSatisfy({ $0.plainText != nil }) {
      // Rails would give a key that one element lacks to that element, and not to the next.
      let blanks =
        style == .rails ? Dictionary(items.flatMap { $0.object ?? [:] }.map { ($0.key, JSON.null) }) { $1 } : [:]
      for (index, item) in items.enumerated() {
        let suffix = style == .django ? "" : style == .php && item.plainText == nil ? "[\(index)]" : "[]"
        add(item.object.map { .object(blanks.merging($0) { $1 }) } ?? item, named: name + suffix)
      }
    } else if let members = value.object, style != .django {
      for (key, member) in members.sorted(by: { $0.key < $1.key }) { add(member, named: "\(name)[\(key)]") }
    } else {
      add(value == .null ? Data() : value.plainText.map { Data($0.utf8) } ?? value.data, named: name, rest: "")
    }
  }

  private mutating func add(_ bytes: Data, named name: String, rest: String) {
    data += "--\(boundary)\r\nContent-Disposition: form-data; name=\"\(Self.escaped(name))\"\(rest)\r\n\r\n".utf8
    data.append(bytes)
    data += "\r\n".utf8
  }

  /// Escapes what could end a quoted text or a header, as browsers do.
  private static func escaped(_ name: String) -> String {
    let unsafe = CharacterSet(charactersIn: "\"\\/").union(.controlCharacters)
    return name.unicodeScalars.map { unsafe.contains($0) ? String($0).asSegment : String($0) }.joined()
  }
}
