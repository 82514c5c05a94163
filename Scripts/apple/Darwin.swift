// swift-format-ignore-file
// Stands for the module Darwin, so that the code under `#if canImport(Darwin)` is type-checked.
// The C library's functions come from Glibc. The toolchain's Foundation declares `NSURL.setResourceValue(_:forKey:)` and
// `URLResourceKey.isExcludedFromBackupKey` as Apple's documentation gives them, so they need no outline.
