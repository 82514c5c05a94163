/// Media types by file extension. Linux has no system table for this.
enum ContentType {
  private static let types: [String: String] = [
    "avif": "image/avif", "css": "text/css", "csv": "text/csv", "gif": "image/gif", "gz": "application/gzip",
    "har": "application/json", "heic": "image/heic", "htm": "text/html", "html": "text/html", "ico": "image/x-icon",
    "jpeg": "image/jpeg", "jpg": "image/jpeg", "js": "text/javascript", "json": "application/json",
    "m3u8": "application/vnd.apple.mpegurl", "md": "text/markdown", "mov": "video/quicktime", "mp3": "audio/mpeg",
    "mp4": "video/mp4", "pdf": "application/pdf", "png": "image/png", "svg": "image/svg+xml", "txt": "text/plain",
    "wasm": "application/wasm", "wav": "audio/wav", "webp": "image/webp", "woff": "font/woff", "woff2": "font/woff2",
    "xml": "application/xml", "yaml": "application/yaml", "yml": "application/yaml", "zip": "application/zip",
  ]

  static func forExtension(_ fileExtension: String) -> String {
    types[fileExtension.lowercased()] ?? "application/octet-stream"
  }
}
