import Foundation

/// An `errno`, which names a cause better than the file errors that Foundation wraps around it.
package struct SystemError: CustomStringConvertible {
  package let code: Int32

  package init(code: Int32 = errno) {
    self.code = code
  }

  package init(behind error: any Error) {
    let cause = (error as NSError).userInfo[NSUnderlyingErrorKey] as? any Error
    code = cause.map { Int32(clamping: ($0 as NSError).code) } ?? EIO
  }

  package var description: String { String(cString: strerror(code)) }
}
