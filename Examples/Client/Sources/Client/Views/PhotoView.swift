#if canImport(SwiftUI)
  import BreedFeatures
  import SwiftUI

  let thumbnails: BreedPhoto.Decoder<Image> = BreedPhoto.Decoder { image(from: $0, width: 180) }
  let largeImages: BreedPhoto.Decoder<Image> = BreedPhoto.Decoder(countLimit: 20) { image(from: $0, width: 1200) }

  struct PhotoView: View {
    let photo: BreedPhoto
    let decoder: BreedPhoto.Decoder<Image>

    var body: some View {
      HStack {
        if let image = photo.image(by: decoder) {
          image.resizable().scaledToFit()
        } else {
          Image(systemName: photo.error == nil ? "photo" : "exclamationmark.triangle")
        }
      }
      .task(id: photo) { await photo.run() }
    }
  }

  /// Runs off the main actor. A thumbnail is decoded when it is made, and a plain `UIImage` only when it is drawn.
  private nonisolated func image(from data: Data, width: Double) -> Image? {
    #if canImport(UIKit)
      guard let full = UIImage(data: data), full.size.width > 0 else { return nil }
      let size = CGSize(width: width, height: width * full.size.height / full.size.width)
      return full.preparingThumbnail(of: size).map { Image(uiImage: $0) }
    #else
      return NSImage(data: data).map { Image(nsImage: $0) }
    #endif
  }
#endif
