import BreedFeatures
import Observation

struct CatImage: Decodable, Identifiable {
  let id: String
  let url: URL
}

/// The photos on a breed's screen, a page at a time. A view shows each with `library.photo(at:)`.
@MainActor @Observable final class Gallery {
  private(set) var pages: [[CatImage]] = []
  private let breed: Breed
  private let repository: BreedRepository

  init(of breed: Breed, in library: BreedLibrary) {
    self.breed = breed
    repository = library.repository
  }

  func loadMore() async throws {
    guard let id = breed.sourceID, pages.last?.isEmpty != true else { return }
    let number = pages.count
    let query = ["breed_id": id, "limit": "10", "order": "ASC", "page": "\(number)"]
    let page = try await repository.value([CatImage].self, at: "images/search", query: query, maxAge: .seconds(86_400))
    if pages.count == number { pages.append(page) }
  }

  func vote(for image: CatImage) async throws {
    guard let votes = URL(string: "votes") else { return }
    var vote = URLRequest(url: votes)
    vote.httpMethod = "POST"
    vote.setValue("application/json", forHTTPHeaderField: "Content-Type")
    vote.httpBody = try JSONSerialization.data(withJSONObject: ["image_id": image.id, "value": 1])
    try await repository.send(vote)
  }
}
