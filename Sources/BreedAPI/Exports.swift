// One import gives a client every type that this module's API mentions.
@_exported import BreedModels
@_exported import Foundation

#if canImport(FoundationNetworking)
  @_exported import FoundationNetworking
#endif
