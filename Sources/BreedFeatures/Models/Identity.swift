// Models are equal only to themselves, so that any of them can be the `id` of a view's `.task`.

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary: Identifiable, Hashable {
  /// Returns whether both are the same object.
  public nonisolated static func == (lhs: BreedLibrary, rhs: BreedLibrary) -> Bool { lhs === rhs }

  /// Hashes the object's identity.
  public nonisolated func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedPhoto: Identifiable, Hashable {
  /// Returns whether both are the same object.
  public nonisolated static func == (lhs: BreedPhoto, rhs: BreedPhoto) -> Bool { lhs === rhs }

  /// Hashes the object's identity.
  public nonisolated func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary.Value: Identifiable, Hashable {
  /// Returns whether both are the same object.
  public nonisolated static func == (lhs: BreedLibrary.Value<Content>, rhs: BreedLibrary.Value<Content>) -> Bool {
    lhs === rhs
  }

  /// Hashes the object's identity.
  public nonisolated func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary.Pages: Identifiable, Hashable {
  /// Returns whether both are the same object.
  public nonisolated static func == (lhs: BreedLibrary.Pages<Item>, rhs: BreedLibrary.Pages<Item>) -> Bool {
    lhs === rhs
  }

  /// Hashes the object's identity.
  public nonisolated func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary.Outbox: Identifiable, Hashable {
  /// Returns whether both are the same object.
  public nonisolated static func == (lhs: BreedLibrary.Outbox<Action>, rhs: BreedLibrary.Outbox<Action>) -> Bool {
    lhs === rhs
  }

  /// Hashes the object's identity.
  public nonisolated func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
