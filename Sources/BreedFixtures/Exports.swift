// `import BreedFixtures` is the only import that a test or a preview needs.
@_exported import BreedStore
@_exported import HTTPStubs
