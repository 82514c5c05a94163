// swift-format-ignore-file
// The part of UIKit that the example's views use, for type-checking only.
@_exported import Foundation

open class UIImage: @unchecked Sendable {
  public init?(data: Data) { nil }
  open var size: CGSize { fatalError() }
  open func preparingThumbnail(of size: CGSize) -> UIImage? { nil }
  open func preparingForDisplay() -> UIImage? { nil }
  public func jpegData(compressionQuality: CGFloat) -> Data? { nil }
}
