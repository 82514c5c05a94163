extension Stubs {
  /// A grey cat's head, 16 pixels square.
  private static let placeholder: String = """
    iVBORw0KGgoAAAANSUhEUgAAABAAAAAQCAAAAAA6mKC9AAAAPUlEQVR42m3P2w0AMAgCQOdnTgcxKZU+hD8u2sbIL2EAp4EgQQO6
    CxQLeELgFB/xMFY0tGB+m3ffx6maawtC87hprtGeXQAAAABJRU5ErkJggg==
    """

  /// Returns a set that serves the four bundled feeds by file name, on any host, and a placeholder for any photo. It
  /// also answers a path that ends in `breeds`, as TheCatAPI's does, with the standard feed.
  ///
  /// The placeholder is `no-store`, so it never enters a cache. Add stubs to override single routes. None of its own stubs
  /// has to be used for `verify()` to pass.
  public static func bundled() -> Stubs {
    let stubs = Stubs()
    let image = Data(base64Encoded: placeholder, options: .ignoreUnknownCharacters) ?? Data()
    stubs.on(.breedsEndpoint).optional().reply(.json(embeddedFeeds["breeds.json", default: ""]))
    stubs.on(.photo).optional().reply(
      .data(image, contentType: "image/png").headers(["Cache-Control": "no-store"]))
    for (name, text) in embeddedFeeds.sorted(by: { $0.key < $1.key }) {
      stubs.on(.where("the file \(name)") { $0.url.lastPathComponent == name }).optional().reply(.json(text))
    }
    return stubs
  }
}

extension Stubs.Matcher {
  static let breedsEndpoint: Self = .where("a path that ends in breeds") {
    $0.url.lastPathComponent.hasSuffix("breeds")
  }
  static let photo: Self = .header("Accept", "image/*")
}
