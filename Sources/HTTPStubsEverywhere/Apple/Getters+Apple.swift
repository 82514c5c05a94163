#if !canImport(FoundationNetworking)
  /// Exchanges the two class methods for ones that call the original and hand its result to the scopes.
  enum Getters {
    private typealias Getter = @convention(c) (UnsafeRawPointer, UnsafeRawPointer) -> UnsafeRawPointer

    // Each is written once, before its replacement can run.
    nonisolated(unsafe) private static var originalDefault: Getter?
    nonisolated(unsafe) private static var originalEphemeral: Getter?

    static let replaceOnce: Void = {
      replace(
        "defaultSessionConfiguration", saving: { originalDefault = $0 },
        with: { Getters.adopt(Getters.originalDefault, $0, $1) })
      replace(
        "ephemeralSessionConfiguration", saving: { originalEphemeral = $0 },
        with: { Getters.adopt(Getters.originalEphemeral, $0, $1) })
    }()

    private static func replace(_ name: String, saving save: (Getter) -> Void, with replacement: Getter) {
      guard let method = class_getClassMethod(URLSessionConfiguration.self, sel_registerName(name)) else {
        preconditionFailure("URLSessionConfiguration has no class method \(name).")
      }
      save(unsafeBitCast(method_getImplementation(method), to: Getter.self))
      method_setImplementation(method, unsafeBitCast(replacement, to: IMP.self))
    }

    private static func adopt(_ original: Getter?, _ type: UnsafeRawPointer, _ selector: UnsafeRawPointer)
      -> UnsafeRawPointer
    {
      guard let pointer = original?(type, selector) else { preconditionFailure("The original getter was not saved.") }
      Scopes.adopt(Unmanaged<URLSessionConfiguration>.fromOpaque(pointer).takeUnretainedValue())
      return pointer
    }
  }
#endif
