// swift-format-ignore-file
// The part of AppKit that the example's views use, for type-checking only.
@_exported import Foundation

open class NSImage {
  public init?(data: Data) { nil }
}
