/// Tells a photo from an error page by its first bytes, since servers mislabel both.
enum ImageFormat {
  static func isImage(_ data: Data) -> Bool {
    func has(_ text: String, at offset: Int = 0) -> Bool {
      data.dropFirst(offset).starts(with: text.unicodeScalars.map { UInt8(truncatingIfNeeded: $0.value) })
    }
    let starts = ["\u{FF}\u{D8}\u{FF}", "\u{89}PNG\r\n\u{1A}\n", "GIF87a", "GIF89a", "II*\0", "MM\0*", "\u{FF}\n"]
    let brands = ["avif", "avis", "heic", "heix", "mif1", "msf1"]
    return starts.contains { has($0) } || has("RIFF") && has("WEBP", at: 8) || has("BM") && has("\0\0\0\0", at: 6)
      || has("ftyp", at: 4) && brands.contains { has($0, at: 8) } || isSVG(data)
  }

  /// Whether the first element is `svg`. A page that merely holds one does not count.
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
    return element == "<svg" || element.hasPrefix("<") && element.hasSuffix(":svg")
  }
}
