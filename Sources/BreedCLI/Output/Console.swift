import BreedStore
import WebGroundwork

/// Writes results to standard output, and everything else to standard error.
struct Console: Sendable {
  private let output: Channel
  private let errors: Channel
  private let errorStyle: Style
  let style: Style

  /// `color` is the value of `--color`.
  init(tool: Tool, color: String?) {
    func style(for channel: Channel) -> Style {
      let usesColorByDefault =
        channel.width != nil && tool.variable("NO_COLOR") == nil && tool.variable("TERM") != "dumb"
      return switch color {
      case "always": Style(isOn: true)
      case "never": .plain
      default: Style(isOn: usesColorByDefault)
      }
    }
    output = tool.output
    errors = tool.errors
    self.style = style(for: output)
    errorStyle = style(for: errors)
  }

  /// The terminal's width, or nil in a pipe.
  var width: Int? { output.width }

  /// Prints lines that `TextLayout` or `Table` has made safe.
  func print(_ lines: [String]) throws {
    try output.write(Data(lines.map { $0 + "\n" }.joined().utf8))
  }

  func printWrapped(_ text: String) throws {
    try print(TextLayout.wrap(text, width: width))
  }

  func print(json value: some Encodable) throws {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]
    try output.write(Self.escapingControls(in: try encoder.encode(value)) + [UInt8(ascii: "\n")])
  }

  func note(_ text: String) { writeMessage(text, label: "") { $0 } }

  func trace(_ text: String) { errors.writeIfPossible(errorStyle.dim(text.printable) + "\n") }

  func warn(_ text: String) { writeMessage(text, label: "warning: ", paint: errorStyle.yellow) }

  func report(_ exit: Exit) {
    writeMessage(exit.message, label: "error: ", paint: errorStyle.red)
    if let hint = exit.hint { note(hint) }
  }

  private func writeMessage(_ text: String, label: String, paint: (String) -> String) {
    let wrapped = TextLayout.wrap(label + text, width: errors.width).joined(separator: "\n")
    let word = label.trimmed
    errors.writeIfPossible((word.isEmpty ? "" : paint(word)) + wrapped.dropFirst(word.count) + "\n")
  }

  /// JSON escapes only the controls below U+0020, but terminals also interpret DEL, C1 controls and bidirectional
  /// controls.
  private static func escapingControls(in json: Data) -> Data {
    let mayHaveControls = json.withUnsafeBytes { $0.contains { $0 == 0x7F || $0 == 0xC2 || $0 == 0xD8 || $0 == 0xE2 } }
    guard mayHaveControls else { return json }
    var text = ""
    for scalar in String(decoding: json, as: UTF8.self).unicodeScalars {
      if scalar.isControl, scalar != "\n" {
        text += String(format: "\\u%04x", scalar.value)
      } else {
        text.unicodeScalars.append(scalar)
      }
    }
    return Data(text.utf8)
  }
}
