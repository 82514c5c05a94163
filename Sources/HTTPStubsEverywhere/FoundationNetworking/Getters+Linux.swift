#if canImport(FoundationNetworking)
  import CHTTPStubsEverywhere

  /// The C target defines the two getters, which win over the shared library's. This gives them their hook.
  enum Getters {
    static let replaceOnce: Void = HTTPStubsSetConfigurationHook { pointer in
      if let pointer { Scopes.adopt(Unmanaged<URLSessionConfiguration>.fromOpaque(pointer).takeUnretainedValue()) }
    }
  }
#endif
