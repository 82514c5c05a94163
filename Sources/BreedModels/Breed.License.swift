import Foundation

extension Breed {
  /// The terms under which a photo may be used. A code that this package does not know is kept as it is.
  public struct License: Sendable, Hashable {
    /// The feed's code, such as `cc4`.
    public let code: String

    /// Creates the licence that a feed's code stands for.
    public init(code: String) {
      self.code = code
    }

    /// The name to show, such as "CC BY-SA 4.0"; for an unknown code, the code.
    public var name: String { terms?.name ?? code }

    /// Where the terms can be read, if the code is known.
    public var url: URL? { terms.flatMap { URL(string: $0.address) } }

    private var terms: (name: String, address: String)? {
      switch code {
      case "cc1", "cc2", "cc3", "cc4":
        ("CC BY-SA \(code.suffix(1)).0", "https://creativecommons.org/licenses/by-sa/\(code.suffix(1)).0/")
      case "ccnd2": ("CC BY-ND 2.0", "https://creativecommons.org/licenses/by-nd/2.0/")
      case "public_domain": ("Public domain", "https://creativecommons.org/publicdomain/mark/1.0/")
      case "pinterest": ("Pinterest Terms of Service", "https://policy.pinterest.com/en/terms-of-service")
      default: nil
      }
    }
  }
}
