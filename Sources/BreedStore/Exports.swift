// `import BreedStore` is the only import that an app needs.
@_exported import BreedAPI
