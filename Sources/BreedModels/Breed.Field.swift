import BreedSupport
import Foundation

extension Breed {
  /// A stored property of a breed, named by its key in a feed. More may be added.
  ///
  /// Reading a feed, `Codable` and the cache's rows all work from this table.
  public struct Field: Sendable, Hashable, RawRepresentable, CaseIterable {
    /// A key path is immutable, though the type does not say so.
    package enum Property: @unchecked Sendable, Hashable {
      case text(WritableKeyPath<Breed, String?>)
      case integer(WritableKeyPath<Breed, Int?>)
      case link(WritableKeyPath<Breed, URL?>)
      case names(WritableKeyPath<Breed, [String]>)
    }

    /// The key in a feed and in JSON, such as `photo_url` or `weight.metric`.
    public let rawValue: String
    package let property: Property
    /// Keys of TheCatAPI that stand in for it, and that win over any new spelling, as they have since release 1.0.
    package let fallbackKeys: [String]
    /// Other feeds' words for it.
    package let otherKeys: [String]

    /// `name`
    public static let name: Field = Field("name", .text(\.optionalName), others: ["breed_name", "breed"])
    /// `id`
    public static let sourceID: Field = Field("id", .text(\.sourceID))
    /// `known_for`
    public static let knownFor: Field = Field("known_for", .text(\.knownFor))
    /// `popularity`
    public static let popularity: Field = Field("popularity", .integer(\.popularity))
    /// `photo_url`
    public static let photoURL: Field = Field(
      "photo_url", .link(\.photoURL), fallbacks: ["image.url"], others: ["image_url", "image_link", "image"])
    /// `info_url`
    public static let infoURL: Field = Field("info_url", .link(\.infoURL), fallbacks: ["wikipedia_url"])
    /// `credit`
    public static let credit: Field = Field("credit", .text(\.credit))
    /// `license`
    public static let license: Field = Field("license", .text(\.licenseCode))
    /// `description`
    public static let description: Field = Field("description", .text(\.description))
    /// `alt_names`
    public static let alternateNames: Field = Field("alt_names", .names(\.alternateNames))
    /// `origin`
    public static let origin: Field = Field("origin", .text(\.origin), others: ["country"])
    /// `temperament`
    public static let temperament: Field = Field("temperament", .text(\.temperament))
    /// `life_span`
    public static let lifeSpan: Field = Field("life_span", .text(\.lifeSpan))
    /// `weight.metric`
    public static let metricWeight: Field = Field("weight.metric", .text(\.metricWeight))
    /// `weight.imperial`
    public static let imperialWeight: Field = Field("weight.imperial", .text(\.imperialWeight))

    /// Every field, the name first.
    public static let allCases: [Field] = [
      .name, .sourceID, .knownFor, .popularity, .photoURL, .infoURL, .credit, .license, .description, .alternateNames,
      .origin, .temperament, .lifeSpan, .metricWeight, .imperialWeight,
    ]

    /// The keys that fields have at the top of a record. A detail cannot have one of them.
    package static let topKeys: Set<String> = Set(allCases.map { $0.path[0] })

    /// Returns the field with that key, or `nil` if there is none.
    public init?(rawValue: String) {
      guard let field = Self.allCases.first(where: { $0.rawValue == rawValue }) else { return nil }
      self = field
    }

    private init(_ key: String, _ property: Property, fallbacks: [String] = [], others: [String] = []) {
      rawValue = key
      self.property = property
      fallbackKeys = fallbacks
      otherKeys = others
    }

    fileprivate var path: [String] { rawValue.split(separator: ".").map(String.init) }

    /// The key for a detail that came under `key`, which differs only if that key is a field's.
    package static func detailKey(for key: String) -> String { topKeys.contains(key) ? "feed_" + key : key }
  }

  /// The field's value as it stands in JSON.
  package func value(of field: Field) -> Detail? {
    switch field.property {
    case .text(let path): return self[keyPath: path].map(Detail.init)
    case .integer(let path): return self[keyPath: path].map(Detail.init)
    case .link(let path): return self[keyPath: path].map { Detail($0.absoluteString) }
    case .names(let path):
      // TheCatAPI's form is one text with commas, which is used whenever it gives the same names back.
      let names = self[keyPath: path]
      let text = names.joined(separator: ", ")
      return names.isEmpty ? nil : text.items == names ? Detail(text) : Detail(names.map(Detail.init))
    }
  }

  /// Returns false if the value has the wrong type.
  private mutating func set(_ field: Field, to value: Detail) -> Bool {
    switch field.property {
    case .text(let path):
      self[keyPath: path] = value.text ?? value.number.map { _ in value.description }
      return value.text != nil || value.number != nil
    case .integer(let path):
      self[keyPath: path] = value.integer
      return value.integer != nil
    case .link(let path):
      self[keyPath: path] = value.text.flatMap { URL(link: $0) }
      return self[keyPath: path] != nil
    case .names(let path):
      self[keyPath: path] = value.text?.items ?? value.list?.compactMap(\.text) ?? []
      return value.text != nil || value.list?.count == self[keyPath: path].count
    }
  }

  private var optionalName: String? {
    get { name }
    set { name = newValue ?? "" }
  }

  private var licenseCode: String? {
    get { license?.code }
    set { license = newValue.map(License.init) }
  }

  private var metricWeight: String? {
    get { weight?.metric }
    set { weight = Weight(metric: newValue, imperial: weight?.imperial) }
  }

  private var imperialWeight: String? {
    get { weight?.imperial }
    set { weight = Weight(metric: weight?.metric, imperial: newValue) }
  }
}

extension Breed: Codable {
  /// Reads what ``encode(to:)`` wrote. To read a server's feed, which may be spelled in many ways, use a repository.
  public init(from decoder: any Decoder) throws {
    func failure(_ cause: String) -> DecodingError {
      .dataCorrupted(DecodingError.Context(codingPath: decoder.codingPath, debugDescription: cause))
    }
    guard let record = try Detail(from: decoder).object, let name = record["name"]?.text else {
      throw failure("A breed must be an object with a \"name\".")
    }
    self.init(name: name)
    if record["weight"]?.object != nil { weight = Weight() }
    for field in Field.allCases {
      guard let value = field.path.reduce(Optional(Detail(record)), { $0?[$1] }) else { continue }
      guard set(field, to: value) else { throw failure("The breed's \"\(field.rawValue)\" has the wrong type.") }
    }
    details = record.filter { !Field.topKeys.contains($0.key) }
  }

  /// Writes one object in the feed's keys, with the details beside the fields. Unknown values are left out.
  public func encode(to encoder: any Encoder) throws {
    var record = details
    if weight != nil { record["weight"] = Detail([:]) }
    for field in Field.allCases {
      guard let value = value(of: field) else { continue }
      let path = field.path
      let siblings = record[path[0]]?.object ?? [:]
      record[path[0]] = path.count == 1 ? value : Detail(siblings.merging([path[1]: value]) { $1 })
    }
    var container = encoder.singleValueContainer()
    try container.encode(record)
  }
}
