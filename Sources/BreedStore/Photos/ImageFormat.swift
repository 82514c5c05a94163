/// Recognises an image by its first bytes, since servers send the wrong `Content-Type` for both images and error pages.
enum ImageFormat {
  /// JPEG, PNG, GIF, TIFF, ICO, and JPEG XL and JPEG 2000 both bare and boxed. Each character stands for one byte.
  private static let signatures: [String] = [
    "\u{FF}\u{D8}\u{FF}", "\u{89}PNG\r\n\u{1A}\n", "GIF87a", "GIF89a", "II*\0", "MM\0*", "\0\0\u{1}\0",
    "\u{FF}\n", "\0\0\0\u{C}JXL ", "\u{FF}O\u{FF}Q", "\0\0\0\u{C}jP  ",
  ]
  /// The brands of AVIF and HEIF. A video has the same kind of header, with other brands.
  private static let brands: [String] = [
    "avif", "avis", "heic", "heix", "heim", "heis", "hevc", "hevx", "hevm", "hevs", "mif1", "mif2", "msf1",
  ]

  static func isImage(_ data: Data) -> Bool {
    func has(_ text: String, at offset: Int = 0) -> Bool {
      data.dropFirst(offset).starts(with: text.unicodeScalars.map { UInt8(truncatingIfNeeded: $0.value) })
    }
    if has("RIFF") { return has("WEBP", at: 8) }
    if has("BM") { return has("\0\0\0\0", at: 6) }
    if has("ftyp", at: 4) {
      // The major brand and the compatible brands are in a box that starts with its size.
      let offsets = stride(from: 8, to: Int(data[data.startIndex + 3]), by: 4)
      return ([8] + offsets).contains { offset in brands.contains { has($0, at: offset) } }
    }
    return signatures.contains { has($0) } || isSVG(data)
  }

  /// Whether the root element is `svg`. An HTML page that contains one does not count.
  private static func isSVG(_ data: Data) -> Bool {
    var text = String(decoding: data.prefix(1 << 16), as: UTF8.self)[...]
    while true {
      text = text.drop { $0.isWhitespace || $0 == "\u{FEFF}" }
      let hasEntities = text.hasPrefix("<!DOCTYPE") && text.prefix { $0 != ">" }.contains("[")
      let ending = text.hasPrefix("<!--") ? "-->" : hasEntities ? "]" : ">"
      guard ["<?", "<!", ">"].contains(where: text.hasPrefix), let end = text.range(of: ending) else { break }
      text = text[end.upperBound...]
    }
    let element = text.prefix { !$0.isWhitespace && $0 != ">" && $0 != "/" }
    return element.hasPrefix("<") && element.dropFirst().split(separator: ":").last == "svg"
  }
}
