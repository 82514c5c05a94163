/// The credentials that go with a feed's URL, and the means to keep them out of the cache and of messages.
struct Secrets: Sendable {
  private static let placeholder: String = "REDACTED"
  private static let parameterNames: Set<String> = [
    "apikey", "xapikey", "key", "token", "accesstoken", "authtoken", "auth", "password", "secret", "clientsecret",
    "sig",
    "signature", "xamzsignature", "xamzcredential", "xamzsecuritytoken",
  ]

  /// The URL to ask for, without its user name and password.
  private(set) var requestURL: URL
  /// The URL to store and show, also without the keys in its query.
  private(set) var publicURL: URL
  private let apiKey: String?
  private var basicToken: String?
  private var values: [String]

  init(in url: URL, apiKey: String?) {
    self.apiKey = apiKey
    values = apiKey.map { [$0] } ?? []
    requestURL = url.isFileURL ? URL(fileURLWithPath: url.standardizedFileURL.path, isDirectory: false) : url
    publicURL = requestURL
    guard !url.isFileURL, var parts = URLComponents(url: url, resolvingAgainstBaseURL: true) else { return }
    if parts.user != nil || parts.password != nil {
      basicToken = Data("\(parts.user ?? ""):\(parts.password ?? "")".utf8).base64EncodedString()
      values += [basicToken, parts.password ?? parts.user, parts.percentEncodedPassword].compactMap { $0 }
    }
    (parts.user, parts.password, parts.fragment) = (nil, nil, nil)
    requestURL = parts.url ?? url
    parts.percentEncodedQueryItems = parts.percentEncodedQueryItems?.map { item in
      guard let value = item.value, let plain = value.removingPercentEncoding ?? item.value,
        plain == apiKey || Self.parameterNames.contains(item.name.lowercased().filter(\.isLetter))
      else { return item }
      values += [value, plain]
      return URLQueryItem(name: item.name, value: Self.placeholder)
    }
    publicURL = parts.url ?? url
  }

  func request(for url: URL) throws(BreedError) -> URLRequest {
    guard apiKey?.fitsInHeader != false else {
      throw BreedError(code: .transport, message: "The API key has characters that cannot be sent in a header.")
    }
    var request = URLRequest(url: url)
    request.setValue("application/json", forHTTPHeaderField: "Accept")
    request.setValue(apiKey, forHTTPHeaderField: "x-api-key")
    request.setValue(basicToken.map { "Basic \($0)" }, forHTTPHeaderField: "Authorization")
    return request
  }

  /// What to tell someone who was answered 401 or 403.
  var adviceOnRefusal: String {
    if apiKey != nil { return "The API key was refused." }
    return values.isEmpty ? "The feed may need an API key." : "The credentials in the URL were refused."
  }

  /// Removes the secrets from text that came from a server, which may echo them.
  func conceal(in text: String) -> String {
    // A secret of one or two characters is found in any sentence, and its blanks would spell it out.
    values.filter { $0.count > 2 }.sorted { $0.count > $1.count }
      .reduce(text) { $0.replacingOccurrences(of: $1, with: Self.placeholder) }
  }
}
