// `import BreedFeatures` is the only import that an app needs.
@_exported import BreedStore
