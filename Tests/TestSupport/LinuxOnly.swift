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
}
