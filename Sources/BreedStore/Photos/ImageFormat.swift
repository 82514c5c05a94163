/// Tells a photo from an error page by its first bytes, since servers mislabel both.
enum ImageFormat {
  static func isImage(_ data: Data) -> Bool {
    func has(_ text: String, at offset: Int = 0) -> Bool {
      data.dropFirst(offset).starts(with: text.unicodeScalars.map { UInt8(truncatingIfNeeded: $0.value) })
    }
    let starts = ["\u{FF}\u{D8}\u{FF}", "\u{89}PNG\r\n\u{1A}\n", "GIF87a", "GIF89a", "II*\0", "MM\0*", "\u{FF}\n"]
    let brands = ["avif", "avis", "heic", "heix", "mif1", "msf1"]
    return starts.contains { has($0) } || has("RIFF") && has("WEBP", at: 8) || has("BM") && has("\0\0\0\0", at: 6)
      || has("ftyp", at: 4) && brands.contains { has($0, at: 8) }
  }
}
