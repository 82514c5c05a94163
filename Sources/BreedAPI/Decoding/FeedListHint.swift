/// Suggests the path to the records of a rejected page. A wrong path would load the wrong list, so it suggests none
/// when it is unsure.
enum FeedListHint {
  static func place(in root: JSONNode, keys: FieldKeys) -> JSONNode? {
    let nodes = [root] + root.descendants
    let places = nodes.filter { holdsRecords($0, keys: keys) }
    guard places.count == 1, let place = places.first else { return nil }
    let size = place.value.description.utf8.count
    let otherLists = nodes.filter { $0.value.list != nil && !$0.path.starts(with: place.path) }
    let isLargest = otherLists.allSatisfy { $0.value.description.utf8.count < size }
    // A single breed has lists too, such as its photos.
    let isInRecord = keys.hasName(root.value)
    let canBeTyped = place.path.allSatisfy { !$0.isEmpty && !$0.contains(".") }
    return isLargest && !isInRecord && canBeTyped ? place : nil
  }

  private static func holdsRecords(_ node: JSONNode, keys: FieldKeys) -> Bool {
    if let items = node.value.list { return items.contains { $0.object != nil } }
    guard let members = node.value.object?.values, !members.isEmpty, !keys.hasName(node.value) else { return false }
    let lists = members.compactMap(\.list)
    if lists.count == members.count {
      // A table's columns are all of one length, whereas only some breeds have varieties.
      let areVarieties = lists.contains(where: \.isEmpty) && lists.contains { !$0.isEmpty }
      return areVarieties && !node.path.isEmpty && lists.joined().allSatisfy { $0.text != nil }
    }
    let records = members.compactMap(\.object)
    guard records.count == members.count else { return false }
    if node.key.hasSuffix("breeds") { return true }
    // Records share keys. A table's columns do too, but their keys are row numbers.
    let shared = records.reduce(Set(records[0].keys)) { $0.intersection($1.keys) }
    return records.count > 1 && shared.contains { Int($0) == nil }
  }
}
