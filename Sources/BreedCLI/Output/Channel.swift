import BreedStore
import WebGroundwork

/// Standard output or standard error.
struct Channel: Sendable {
  /// The reader has closed the pipe, which is not a failure of the command.
  struct Closed: Error {}

  /// The number of columns, if this is a terminal.
  let width: Int?
  let write: @Sendable (Data) throws -> Void

  /// Ignores write errors. It is for error messages, whose own failure cannot be reported anywhere.
  func writeIfPossible(_ text: String) {
    try? write(Data(text.utf8))
  }
}

extension Channel {
  init(descriptor: Int32) {
    var size = winsize()
    let columns = ioctl(descriptor, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : 80
    self.init(width: isatty(descriptor) == 1 ? columns : nil) { data in
      do {
        try FileHandle(fileDescriptor: descriptor).write(contentsOf: data)
      } catch {
        let cause = SystemError(behind: error)
        guard cause.code != EPIPE else { throw Closed() }
        throw Exit.failure("Could not write the output: \(cause).")
      }
    }
  }
}
