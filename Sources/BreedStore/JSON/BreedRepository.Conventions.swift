extension BreedRepository {
  /// What a backend expects and means, where no reply can show it. The defaults fit most backends.
  ///
  /// ```swift
  /// options.conventions.wrapper = "data"
  /// ```
  public struct Conventions: Sendable, Hashable {
    /// The method and the body of an update. The raw values are stored with each change.
    public enum Updates: String, Sendable {
      /// A PATCH with the fields that changed. After a 405, that kind of record uses ``put``.
      case changedFields
      /// A PATCH with all of the type's fields.
      case allFields
      /// A PUT of the server's whole record, with the change laid over it.
      case put
      /// A PUT with the fields that changed, as Strapi takes.
      case putChangedFields

      var method: String { self == .put || self == .putChangedFields ? "PUT" : "PATCH" }
    }

    /// How the name of a property is written as a key.
    public enum Keys: String, Sendable {
      /// `dueOn` is sent as `due_on`.
      case snakeCase
      /// `dueOn` is sent as it is.
      case camelCase
    }

    /// What happens if another device has changed a field that the person has edited.
    public enum Conflicts: String, Sendable {
      /// The row fails as `conflict`, and the person chooses.
      case ask
      /// The last write to arrive wins. No record is read to look for a conflict.
      case overwrite
    }

    /// The key of the object that a record is sent in, as in `{"data": {…}}`.
    public var wrapper: String?
    /// How an update is sent.
    public var updates: Updates = .changedFields
    /// How keys are written. By default they are spelled as the backend has spelled them.
    public var keys: Keys?
    /// The keys that are never sent, for a backend that refuses its own. They are spelled as it does, and a key inside
    /// an object or a list has a path, such as `items.id`.
    public var readOnlyKeys: Set<String> = []
    /// Whether an edit may overwrite another device's.
    public var conflicts: Conflicts = .ask
    /// Whether a 403 means that the login has ended, as with Django's session login. A change then waits.
    public var forbiddenMeansSignIn: Bool = false
    /// Whether a time with no offset, such as `2027-01-15T08:00:00`, is read as UTC. By default it is an error.
    public var assumesUTC: Bool = false
    /// Whether a record is named by a filter, and a write is answered with an array.
    var isPostgREST: Bool = false

    /// Creates the default conventions.
    public init() {}

    /// For PostgREST and Supabase, where a record is `notes?id=eq.7`.
    public static var postgREST: Conventions {
      var conventions = Conventions()
      conventions.isPostgREST = true
      return conventions
    }
  }
}
