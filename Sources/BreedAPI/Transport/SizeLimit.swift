/// How many bytes something may have, and how many of them are left.
package struct SizeLimit: Sendable {
  package static let feed: SizeLimit = SizeLimit(subject: "feed", mebibytes: 64)
  package static let photo: SizeLimit = SizeLimit(subject: "photo", mebibytes: 20)

  let error: BreedError
  var remaining: Int

  init(subject: String, mebibytes: Int) {
    error = BreedError(code: .tooLarge, message: "The \(subject) is larger than the limit of \(mebibytes) MiB.")
    remaining = mebibytes << 20
  }
}
