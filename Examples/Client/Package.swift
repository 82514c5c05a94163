// swift-tools-version: 6.2
import PackageDescription

let package = Package(
  name: "Client",
  // BreedFeatures needs these. The other products run on iOS 16 and macOS 13.
  platforms: [.iOS(.v17), .macOS(.v14)],
  products: [.library(name: "Client", targets: ["Client"])],
  dependencies: [.package(name: "Breeds", path: "../..")],
  targets: [
    .target(
      name: "Client",
      dependencies: [
        .product(name: "BreedFeatures", package: "Breeds"), .product(name: "BreedFixtures", package: "Breeds"),
      ],
      // As in a new Xcode project.
      swiftSettings: [.defaultIsolation(MainActor.self), .enableUpcomingFeature("MemberImportVisibility")]),
    .testTarget(name: "ClientTests", dependencies: ["Client"], exclude: ["Formats"]),
  ]
)
