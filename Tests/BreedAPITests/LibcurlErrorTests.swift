import Testing

@testable import BreedAPI

#if canImport(FoundationNetworking)
  /// The words of several versions of libcurl, since the socket tests meet only the one that is installed.
  @Suite struct LibcurlErrorTests {
    private let url = URL(string: "https://cats.invalid/")

    @Test(arguments: [
      ("failed to connect to gate port 3128 after 0 ms: couldn't connect to server", "gate:3128"),
      ("failed to connect to cats.invalid port 443 via gate after 0 ms: could not connect to server", "gate"),
      ("failed to connect to cats.invalid:443 over proxy gate after 0 ms: could not connect to server", "gate"),
      ("failed to connect to cats.invalid port 443 after 0 ms: couldn't connect to server", nil),
      ("failed to connect to cats.invalid:443 after 0 ms: could not connect to server", nil),
    ])
    func aDeadProxyIsToldFromADeadOrigin(text: String, proxy: String?) {
      #expect(Platform.unreachableProxy(in: text, url: url) == proxy)
    }

    @Test(arguments: ["Failed writing header", "Failure writing output to destination, passed 2 returned 0"])
    func anUnreadableHeaderIsFinal(text: String) {
      let error = Platform.explain(URLError(.unknown, userInfo: [NSLocalizedDescriptionKey: text]), url: url)
      #expect(error?.reason == .badReply)
      #expect(error?.isRetryable == false)
    }
  }
#endif
