// swift-tools-version: 6.2
import PackageDescription

let package = Package(
  name: "Optimised",
  platforms: [.iOS(.v16), .macOS(.v13)],
  dependencies: [.package(name: "Breeds", path: "../..")],
  targets: [
    .testTarget(
      name: "OptimisedTests", dependencies: [.product(name: "HTTPStubsTesting", package: "Breeds")], path: "Sources")
  ]
)
