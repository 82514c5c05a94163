import TestSupport
import Testing

@testable import BreedStore

private func bytes(_ text: String) -> Data { Data(text.unicodeScalars.map { UInt8($0.value) }) }

@Suite(.timeLimit(.minutes(2))) struct ImageTests {
  /// Each holds its own end marker's bytes before its end.
  static let whole = [
    "\u{FF}\u{D8}\u{FF}\u{E1}\0\u{6}\u{FF}\u{D8}\u{FF}\u{D9}\u{FF}\u{DA}\0\u{2}ab\u{FF}\0c\u{FF}\u{D0}d\u{FF}\u{D9}",
    "\u{89}PNG\r\n\u{1A}\n\0\0\0\u{C}IDAT\0\0\0\0IENDsum.sum.\0\0\0\0IENDsum.",
    "GIF89a\u{1}\0\u{1}\0\u{80}\0\0;;;;;;!\u{F9}\u{1};\0,\0\0\0\0\u{1}\0\u{1}\0\0\u{2}\u{2};;\0;",
    "RIFF\u{C}\0\0\0WEBPVP8 data",
  ]

  @Test(arguments: whole.indices)
  func anImageIsWholeOnlyAtItsEnd(number: Int) {
    let image = bytes(Self.whole[number])
    #expect((12...image.count).filter { ImageEnd.isReached(in: image.prefix($0)) } == [image.count])
    #expect(ImageEnd.isReached(in: image + Data(count: 9)))
  }

  @Test(arguments: Wire.kinds, whole.indices)
  func aPhotoWithNoLengthThatEndsEarlyIsALostConnection(kind: String, number: Int) async throws {
    let (image, missing) = (bytes(Self.whole[number]), Locked(1))
    let wire = try Wire(kind) { _ in Answer(body: image.dropLast(missing.value), statesLength: false) }
    let error = await #expect(throws: BreedError.self) { try await wire.repository().photo(at: wire["/p"]) }
    #expect(error?.reason == .connectionLost)
    #expect(wire.folder.names == [])
    missing.withLock { $0 = 0 }
    #expect(try await wire.repository().photo(at: wire["/p"]) == image)
  }

  @Test(arguments: [
    ("\0\0\0\u{C}jP  \r\n\u{87}\n", true), ("\u{FF}O\u{FF}Q", true), ("\0\0\u{1}\0\u{1}\0", true),
    ("\0\0\0\u{10}ftyphevc\0\0\0\0", true), ("\0\0\0\u{14}ftypMiHE\0\0\0\0mif1", true),
    ("\0\0\0\u{C}JXL \r\n\u{87}\n", true), ("\0\0\0\u{14}ftypmp42\0\0\0\0isomheic", false), ("RIFF\0\0\0\0WAVE", false),
  ])
  func anImageIsKnownByItsStart(start: String, isImage: Bool) {
    #expect(ImageFormat.isImage(bytes(start)) == isImage)
  }
}
