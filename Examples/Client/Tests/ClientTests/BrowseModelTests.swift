import BreedFixtures
import Client
import Observation
import Testing

@MainActor @Suite(.timeLimit(.minutes(1))) struct BrowseModelTests {
  @Test func aLoadedFeedCanBeOrderedSearchedAndPictured() async throws {
    let model = BrowseModel(world: .preview(.loaded))
    await model.wait { $0.catalog != nil }
    model.order = .popularity
    #expect(model.breeds.prefix(2).map(\.name) == ["Abyssinian", "Burmese"])
    model.query = "russain"
    #expect(model.breeds.map(\.name) == ["Russian Blue"])
    #expect(try await !model.photo(for: model.breeds[0]).isEmpty)
  }

  @Test func anEmptyFeedIsEmpty() async throws {
    let model = BrowseModel(world: .preview(.empty))
    await model.wait { $0.catalog != nil }
    #expect(model.state == .empty(try #require(model.state.catalog)))
  }

  @Test(arguments: [(World.Preview.failed, 0), (.stale, 14)])
  func aFailureShowsWhateverIsCached(preview: World.Preview, rows: Int) async {
    let model = BrowseModel(world: .preview(preview))
    await model.wait { $0.error != nil }
    #expect(model.state.error?.isRetryable == true)
    #expect(model.breeds.count == rows)
  }

  @Test func switchingLeavesAFeedThatIsStillLoading() async {
    let model = BrowseModel(world: .preview(.loading))
    #expect(model.state == .idle)
    await model.wait { $0.isLoading }
    model.switchTo(world: .bundled(), feed: .withMore)
    await model.wait { $0.catalog != nil }
    #expect(model.breeds.count == 19)
  }

  @Test func refreshRecoversFromAnError() async {
    let stubs = Stubs()
    stubs.on(.get("/breeds.json")).reply(.status(404), .json(#"[{"name": "Manx"}]"#))
    let model = BrowseModel(world: .test(stubs: stubs))
    await model.wait { $0.error != nil }
    await model.refresh()
    await model.wait { $0.catalog != nil }
    #expect(model.breeds.map(\.name) == ["Manx"])
  }
}

extension BrowseModel {
  /// Waits, as a view would, for a state that satisfies `condition`.
  fileprivate func wait(until condition: (BreedState) -> Bool) async {
    while !condition(state), !Task.isCancelled {
      let (changes, signal) = AsyncStream<Void>.makeStream()
      _ = withObservationTracking({ state }, onChange: { signal.finish() })
      for await _ in changes {}
    }
  }
}
