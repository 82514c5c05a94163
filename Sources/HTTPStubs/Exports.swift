@_exported import Foundation

// On Linux, URLSession has a module of its own. Exporting it spares every test file this condition.
#if canImport(FoundationNetworking)
  @_exported import FoundationNetworking
#endif
