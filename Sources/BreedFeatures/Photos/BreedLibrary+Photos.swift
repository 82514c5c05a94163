@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary {
  private struct PhotoKey: Hashable {
    let breedID: Breed.ID?
    let identity: URL?
  }

  /// Returns the model of a breed's photo. The same breed gives the same model, also after a sync has changed its link.
  public func photo(of breed: Breed) -> BreedPhoto {
    photo(from: photoContext.photos.source(of: breed), of: breed)
  }

  /// Returns the model of any other image, as in a gallery. The same URL gives the same model.
  public func photo(at url: URL) -> BreedPhoto {
    photo(from: photoContext.photos.source(at: url), of: nil)
  }

  /// Returns the model of a record's file as a photo. A file that is not sent yet is shown from the store, and its bytes then
  /// become the cached photo of the server's link.
  public func photo(of file: RecordFile) -> BreedPhoto {
    if file.stored == nil, let link = repository.link(toFile: file.text) { return photo(at: link) }
    return registry.model(for: file) { BreedPhoto(file: file, in: repository.records, context: photoContext) }
  }

  /// Points each breed's model at its new link. A row's task is not restarted when its breed changes, so the model that
  /// it runs must be the one that its body gets for the new breed.
  func updatePhotoLinks(from old: BreedCatalog?, to new: BreedCatalog) {
    for case let photo as BreedPhoto in registry.models {
      guard let id = photo.breedID, let breed = new.breed(id: id) else { continue }
      let source = photoContext.photos.source(of: breed)
      if let oldBreed = old?.breed(id: id), photoContext.photos.source(of: oldBreed) == source { continue }
      photo.changeSource(to: source)
      registry.addKey(PhotoKey(breedID: id, identity: source?.identity), for: photo)
    }
  }

  private func photo(from source: PhotoSource?, of breed: Breed?) -> BreedPhoto {
    let photo = registry.model(for: PhotoKey(breedID: breed?.id, identity: source?.identity)) {
      BreedPhoto(source: source, of: breed, context: photoContext)
    }
    photo.renewLink(source)
    return photo
  }
}
