// swift-format-ignore-file
// The part of PhotosUI and CoreTransferable that the example's views use, for type-checking only.
import SwiftUI

public protocol Transferable {}
extension Data: Transferable {}

public struct PHPickerFilter: Sendable { public static let images = PHPickerFilter() }

public struct PhotosPickerItem: Hashable, Sendable {
  public struct EncodingDisambiguationPolicy: Sendable { public static let automatic = EncodingDisambiguationPolicy() }
  public func loadTransferable<T: Transferable>(type: T.Type) async throws -> sending T? { nil }
}

public struct PhotosPicker<Label: View>: OutlinedView {
  nonisolated public init<S: StringProtocol>(
    _ title: S, selection: Binding<PhotosPickerItem?>, matching filter: PHPickerFilter? = nil,
    preferredItemEncoding: PhotosPickerItem.EncodingDisambiguationPolicy = .automatic
  ) where Label == Text {}
}
