import Testing

extension Trait where Self == ConditionTrait {
  /// Marks a test of what only FoundationNetworking, libcurl or Linux does.
  package static var linuxOnly: Self {
    #if os(Linux)
      .enabled(if: true)
    #else
      .disabled("It holds only on Linux.")
    #endif
  }

  /// Marks a test that starts another program, which an iOS app cannot do.
  package static var runsPrograms: Self {
    #if os(Linux) || os(macOS)
      .enabled(if: true)
    #else
      .disabled("It starts another program.")
    #endif
  }

  /// Marks a test that counts on an entry staying in an `NSCache`. On Apple platforms one may be dropped at any time.
  package static var keepsNSCacheEntries: Self { .linuxOnly }
}
