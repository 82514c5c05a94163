import Foundation

/// The length of a file that was just opened, or 0 if it has none, as for a pipe. `stat` would need a reason in an
/// app's privacy manifest.
package func fileLength(_ file: UnsafeMutablePointer<FILE>) -> Int {
  guard fseek(file, 0, SEEK_END) == 0 else { return 0 }
  defer { rewind(file) }
  return max(ftell(file), 0)
}
