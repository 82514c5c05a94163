import WebGroundwork

/// How an app's types are read from its backend's JSON, and written to it. It also explains a failure.
package struct JSONCoding: Sendable {
  /// Nil for the standard one.
  var decoder: JSONDecoder?
  let encoder: JSONEncoder?
  /// The conventions of the repository's options, or of one list of records.
  var conventions: BreedRepository.Conventions
  /// The credentials to redact from error messages.
  let credentials: Credentials
  package let spellings: KeySpellings = KeySpellings()
  private let backendOrigin: String

  init(decoder: JSONDecoder?, encoder: JSONEncoder?, conventions: BreedRepository.Conventions, credentials: Credentials)
  {
    self.decoder = decoder
    self.encoder = encoder
    self.conventions = conventions
    self.credentials = credentials
    backendOrigin = credentials.requestURL.origin
  }

  /// Pass false for `learns` if the JSON is not the backend's own, so that its keys say nothing about the backend's.
  package func decode<Value: Decodable>(_ type: Value.Type, from json: Data, learns: Bool = true) throws -> Value {
    // A subclass cannot be copied without its key strategy, so it is used as it is.
    if let decoder, Swift.type(of: decoder) != JSONDecoder.self, decoder.keyDecodingStrategy.rename != nil {
      return try decoder.decode(type, from: json)
    }
    let pass = DecodingPass(with: decoder, assumesUTC: conventions.assumesUTC)
    let value = try pass.decode(type, from: json)
    if learns { spellings.learn(pass.spellings) }
    return value
  }

  /// Whether `url` is at the backend. Another server's keys say nothing about the backend's.
  package func isBackend(_ url: URL) -> Bool { url.origin == backendOrigin }

  /// Decodes a body from `url`. `reply` is the one that brought it, if it has just arrived.
  func decode<Value: Decodable>(_ type: Value.Type, from json: Data, at url: URL, in reply: Reply?) throws(BreedError)
    -> Value
  {
    if reply != nil { try JSONScanner(of: json, subject: "reply") }
    do {
      return try decode(type, from: json, learns: isBackend(url))
    } catch {
      let server = url.serverName ?? "the server"
      let message =
        if let reply, reply.isEmpty {
          "The reply from \(server) has no content (HTTP \(reply.status)). Only an optional type can be decoded from it."
        } else {
          "What \(server) sent is not the JSON that was expected: \(explain(error, in: json))."
        }
      throw BreedError(code: .malformedFeed, message: message, httpStatus: reply?.status).caused(by: error)
    }
  }

  /// Says what is wrong with JSON that did not decode, and where.
  package func explain(_ error: any Error, in json: Data) -> String {
    credentials.redact(JSONFault.explain(error, in: json))
  }

  package func encode(_ value: any Encodable) throws(BreedError) -> Data {
    do {
      return try makeEncoder().encode(value)
    } catch {
      let message = "The value cannot be encoded as JSON: \(JSONFault.explain(encodingError: error))."
      throw BreedError(.invalidRequest, message).caused(by: error)
    }
  }

  /// Whether the app has said how keys are written, whatever the backend's own spelling.
  var hasOwnKeyRule: Bool {
    guard case .useDefaultKeys = encoder?.keyEncodingStrategy ?? .useDefaultKeys else { return true }
    return conventions.keys != nil
  }

  /// Returns an encoder that spells keys as the backend does. The app's encoder is returned unchanged if it has a key
  /// strategy of its own, or is a subclass, which cannot be copied.
  private func makeEncoder() -> JSONEncoder {
    let copy = JSONEncoder()
    if let encoder {
      guard case .useDefaultKeys = encoder.keyEncodingStrategy, type(of: encoder) == JSONEncoder.self else {
        return encoder
      }
      copy.outputFormatting = encoder.outputFormatting
      copy.dateEncodingStrategy = encoder.dateEncodingStrategy
      copy.dataEncodingStrategy = encoder.dataEncodingStrategy
      copy.nonConformingFloatEncodingStrategy = encoder.nonConformingFloatEncodingStrategy
      copy.userInfo = encoder.userInfo
    } else {
      copy.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
      copy.dateEncodingStrategy = .custom { try $0.iso8601.encode(to: $1) }
    }
    copy.keyEncodingStrategy = .custom { path in
      path.last.map { AnyKey(spelling(of: $0, isNested: path.count { $0.intValue == nil } > 1)) } ?? AnyKey("")
    }
    return copy
  }

  /// Inside a field, a type that takes any key holds data in its keys, as a dictionary does.
  private func spelling(of key: any CodingKey, isNested: Bool) -> String {
    let name = key.stringValue
    guard name.isLowerCamelCase, !type(of: key).isOfDictionary, !(isNested && type(of: key).isOpen) else { return name }
    let spelled =
      switch conventions.keys {
      case .snakeCase: spellings.key(for: name, in: .snakeCase)
      case .camelCase: spellings.key(for: name, in: .camelCase)
      case nil: spellings.key(for: name, orElse: encoder == nil ? .snakeCase : .camelCase)
      }
    // Two properties under one key would lose a value.
    return type(of: key).declares(spelled) ? name : spelled
  }
}
