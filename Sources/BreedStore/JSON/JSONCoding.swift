import WebGroundwork

/// How an app's types are read from its backend's JSON, and written to it. It also explains a failure.
package struct JSONCoding: Sendable {
  /// Marks the failure of a date, so that the message can say what to do about it.
  private struct UnreadableDate: Error {}

  private static let standardDecoder: JSONDecoder = {
    let decoder = JSONDecoder()
    decoder.dateDecodingStrategy = .custom { decoder in
      if let date = (try? String(from: decoder)).flatMap(Date.init(iso8601:)) { return date }
      throw DecodingError.dataCorrupted(
        .init(codingPath: decoder.codingPath, debugDescription: "Not ISO 8601.", underlyingError: UnreadableDate()))
    }
    return decoder
  }()

  /// Nil for the standard one.
  var decoder: JSONDecoder?
  let encoder: JSONEncoder?
  /// How keys are written. Nil to spell them as the backend does.
  package var keys: BreedRepository.Conventions.Keys?
  /// Hidden in messages.
  let credentials: Credentials
  package let spellings: KeySpellings = KeySpellings()

  /// A decoder with a key strategy has its own rule for keys.
  package func decode<Value: Decodable>(_ type: Value.Type, from json: Data, learns: Bool = true) throws -> Value {
    let decoder = decoder ?? Self.standardDecoder
    guard case .useDefaultKeys = decoder.keyDecodingStrategy else { return try decoder.decode(type, from: json) }
    return try decoder.decode(LooselyKeyed<Value>.self, from: json).value
  }

  /// Decodes a body from `url`. `reply` is the one that brought it, if it has just arrived.
  func decode<Value: Decodable>(_ type: Value.Type, from json: Data, at url: URL, in reply: Reply?) throws(BreedError)
    -> Value
  {
    if reply != nil { try JSONScanner(of: json, subject: "reply") }
    do {
      return try decode(type, from: json)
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
    let fault = credentials.redact(JSONFault.explain(error, in: json))
    guard case .dataCorrupted(let context)? = error as? DecodingError, context.underlyingError is UnreadableDate else {
      return fault
    }
    return
      "\(context.codingPath.isEmpty ? "it is unreadable" : fault) as an ISO 8601 date with a time and an offset. For another form, set `options.decoder`"
  }

  package func encode(_ value: any Encodable) throws(BreedError) -> Data {
    do {
      return try makeEncoder().encode(value)
    } catch {
      let message = "The value cannot be encoded as JSON: \(JSONFault.explain(encodingError: error))."
      throw BreedError(.invalidRequest, message).caused(by: error)
    }
  }

  /// An encoder with a key strategy has its own rule for keys. A subclass cannot be copied, so it is used as it is too.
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
    copy.keyEncodingStrategy = .custom { path in path.last.map { AnyKey(spelling(of: $0)) } ?? AnyKey("") }
    return copy
  }

  private func spelling(of key: any CodingKey) -> String {
    let name = key.stringValue
    guard name.isLowerCamelCase, !type(of: key).isOfDictionary else { return name }
    let spelled =
      switch keys {
      case .snakeCase: name.snakeCased
      case .camelCase: name
      case nil: spellings.key(for: name, orElse: encoder == nil ? .snakeCase : .camelCase)
      }
    // Two properties under one key would lose a value.
    return type(of: key).declares(spelled) ? name : spelled
  }
}
