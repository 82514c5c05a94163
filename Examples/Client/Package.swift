// swift-tools-version: 6.2
import PackageDescription

// As in a new Xcode project.
let appSettings: [SwiftSetting] = [.defaultIsolation(MainActor.self), .enableUpcomingFeature("MemberImportVisibility")]

let package = Package(
  name: "Client",
  // BreedFeatures needs these. The other products run on iOS 16 and macOS 13.
  platforms: [.iOS(.v17), .macOS(.v14)],
  products: [.library(name: "Client", targets: ["Client", "Shelter"])],
  dependencies: [.package(name: "Breeds", path: "../..")],
  targets: [
    .target(
      name: "Client",
      dependencies: [
        .product(name: "BreedFeatures", package: "Breeds"), .product(name: "BreedFixtures", package: "Breeds"),
      ],
      swiftSettings: appSettings),
    .testTarget(name: "ClientTests", dependencies: ["Client"], exclude: ["Formats"]),
    .target(
      name: "Shelter", dependencies: [.product(name: "BreedFeatures", package: "Breeds")], swiftSettings: appSettings),
    .testTarget(name: "ShelterTests", dependencies: ["Shelter", .product(name: "BreedFixtures", package: "Breeds")]),
  ]
)
