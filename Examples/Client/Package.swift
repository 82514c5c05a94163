// swift-tools-version: 6.0
import PackageDescription

let package = Package(
  name: "Client",
  // Observation needs these. The core itself runs on iOS 16 and macOS 13.
  platforms: [.iOS(.v17), .macOS(.v14)],
  products: [.library(name: "Client", targets: ["Client"])],
  dependencies: [.package(name: "Breeds", path: "../..")],
  targets: [
    .target(
      name: "Client", dependencies: [.product(name: "BreedStore", package: "Breeds")],
      resources: [.process("Resources")]),
    .testTarget(name: "ClientTests", dependencies: ["Client", .product(name: "BreedFixtures", package: "Breeds")]),
  ]
)
