#if canImport(FoundationNetworking)
  import CHTTPStubsEverywhere

  /// The C target defines the two getters, which take precedence over the shared library's. This installs the hook that
  /// they call.
  enum Getters {
    static let replaceOnce: Void = HTTPStubsSetConfigurationHook { pointer in
      if let pointer { Scopes.adopt(Unmanaged<URLSessionConfiguration>.fromOpaque(pointer).takeUnretainedValue()) }
    }
  }
#endif
