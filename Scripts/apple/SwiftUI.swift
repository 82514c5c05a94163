// swift-format-ignore-file
// The part of SwiftUI that the example's views use, for type-checking only. It has not been compared with a real SDK.
// Add a declaration only as Apple's documentation gives it. A title is declared only in its `StringProtocol` form.
#if canImport(UIKit)
@_exported import UIKit
#else
@_exported import AppKit
#endif
@_exported import Observation

// MARK: Views and their builder

@MainActor @preconcurrency public protocol View {
  associatedtype Body: View
  @ViewBuilder @MainActor @preconcurrency var body: Body { get }
}

/// Not part of SwiftUI. It stands for the views whose body is `Never`.
public protocol OutlinedView: View where Body == Never {}
extension OutlinedView { public var body: Never { fatalError() } }

extension Never: View { public var body: Never { fatalError() } }
extension Optional: View where Wrapped: View { public var body: Never { fatalError() } }
public struct EmptyView: OutlinedView {}
public struct TupleView<T>: OutlinedView {}
public struct _ConditionalContent<TrueContent, FalseContent>: OutlinedView {}

@resultBuilder public struct ViewBuilder {
  public static func buildExpression<Content: View>(_ content: Content) -> Content { content }
  public static func buildBlock() -> EmptyView { fatalError() }
  public static func buildBlock<Content: View>(_ content: Content) -> Content { content }
  public static func buildBlock<each Content: View>(_ content: repeat each Content) -> TupleView<(repeat each Content)> { fatalError() }
  public static func buildIf<Content: View>(_ content: Content?) -> Content? { content }
  public static func buildEither<T: View, F: View>(first: T) -> _ConditionalContent<T, F> { fatalError() }
  public static func buildEither<T: View, F: View>(second: F) -> _ConditionalContent<T, F> { fatalError() }
}

/// Not part of SwiftUI. check-apple rewrites each `#Preview` into a call of this, which has the macro's parameters.
public func outlinedPreview(_ name: String? = nil, @ViewBuilder body: @escaping @MainActor () -> any View) -> Int { 0 }

// MARK: State

@propertyWrapper public struct State<Value> {
  public init(wrappedValue value: Value) {}
  public var wrappedValue: Value { get { fatalError() } nonmutating set {} }
  public var projectedValue: Binding<Value> { fatalError() }
}
extension State where Value: ExpressibleByNilLiteral { public init() { fatalError() } }

@propertyWrapper @dynamicMemberLookup public struct Binding<Value> {
  public init(projectedValue: Binding<Value>) {}
  public var wrappedValue: Value { get { fatalError() } nonmutating set {} }
  public subscript<Subject>(dynamicMember keyPath: WritableKeyPath<Value, Subject>) -> Binding<Subject> { fatalError() }
}

@propertyWrapper @dynamicMemberLookup public struct Bindable<Value> {
  public var wrappedValue: Value
  public var projectedValue: Bindable<Value> { self }
  public init(wrappedValue: Value) where Value: AnyObject, Value: Observable { self.wrappedValue = wrappedValue }
  public subscript<Subject>(dynamicMember keyPath: ReferenceWritableKeyPath<Value, Subject>) -> Binding<Subject> where Value: AnyObject { fatalError() }
}

@propertyWrapper public struct Environment<Value> {
  public init(_ keyPath: KeyPath<EnvironmentValues, Value>) {}
  public var wrappedValue: Value { fatalError() }
}

public struct EnvironmentValues {
  public var scenePhase: ScenePhase
  public var dismiss: DismissAction { fatalError() }
}
public enum ScenePhase: Comparable, Hashable, Sendable { case background, inactive, active }
@MainActor @preconcurrency public struct DismissAction { public func callAsFunction() {} }

// MARK: Content

public struct Text: OutlinedView { nonisolated public init<S: StringProtocol>(_ content: S) {} }
public struct Label<Title: View, Icon: View>: OutlinedView {}

public struct Image: Sendable {
  public enum ResizingMode { case tile, stretch }
  public init(systemName: String) {}
  #if canImport(UIKit)
  public init(uiImage: UIImage) {}
  #else
  public init(nsImage: NSImage) {}
  #endif
  public func resizable(capInsets: EdgeInsets = EdgeInsets(), resizingMode: ResizingMode = .stretch) -> Image { self }
}
extension Image: OutlinedView {}

public struct ProgressView<Label: View, CurrentValueLabel: View>: OutlinedView {
  nonisolated public init() where Label == EmptyView, CurrentValueLabel == EmptyView {}
}
public struct ContentUnavailableView<Label: View, Description: View, Actions: View>: OutlinedView {
  nonisolated public init<S: StringProtocol>(_ title: S, systemImage name: String, description: Text? = nil)
  where Label == SwiftUI.Label<Text, Image>, Description == Text?, Actions == EmptyView {}
}

// MARK: Controls

public struct ButtonRole: Equatable, Sendable { public static let destructive = ButtonRole() }
public struct Button<Label: View>: OutlinedView {
  @preconcurrency nonisolated public init<S: StringProtocol>(_ title: S, role: ButtonRole?, action: @escaping @MainActor () -> Void) where Label == Text {}
  @preconcurrency nonisolated public init<S: StringProtocol>(_ title: S, action: @escaping @MainActor () -> Void) where Label == Text {}
  @preconcurrency nonisolated public init<S: StringProtocol>(_ title: S, systemImage: String, action: @escaping @MainActor () -> Void)
  where Label == SwiftUI.Label<Text, Image> {}
}
public struct Toggle<Label: View>: OutlinedView {
  nonisolated public init<S: StringProtocol>(_ title: S, isOn: Binding<Bool>) where Label == Text {}
}
public struct TextField<Label: View>: OutlinedView {
  nonisolated public init<S: StringProtocol>(_ title: S, text: Binding<String>) where Label == Text {}
}
public struct Picker<Label: View, SelectionValue: Hashable, Content: View>: OutlinedView {
  nonisolated public init<S: StringProtocol>(_ title: S, selection: Binding<SelectionValue>, @ViewBuilder content: () -> Content) where Label == Text {}
}
@MainActor @preconcurrency public protocol PrimitiveButtonStyle {}
public struct BorderlessButtonStyle: PrimitiveButtonStyle {}
extension PrimitiveButtonStyle where Self == BorderlessButtonStyle { public static var borderless: BorderlessButtonStyle { fatalError() } }

// MARK: Containers

public struct EdgeInsets { public init() {} }
public struct Alignment: Sendable { public static let center = Alignment() }
public struct VerticalAlignment: Sendable { public static let center = VerticalAlignment() }
public struct SearchFieldPlacement: Sendable { public static let automatic = SearchFieldPlacement() }
public struct NavigationPath {}
public enum HorizontalEdge: Int8, Sendable { case leading, trailing }
public enum Visibility: Hashable, Sendable { case automatic, visible, hidden }

public struct HStack<Content: View>: OutlinedView {
  public init(alignment: VerticalAlignment = .center, spacing: CGFloat? = nil, @ViewBuilder content: () -> Content) {}
}
public struct Form<Content: View>: OutlinedView { public init(@ViewBuilder content: () -> Content) {} }
public struct List<SelectionValue: Hashable, Content: View>: OutlinedView {
  public init(@ViewBuilder content: () -> Content) where SelectionValue == Never {}
  public init<Data: RandomAccessCollection, RowContent: View>(_ data: Data, @ViewBuilder rowContent: @escaping (Data.Element) -> RowContent)
  where SelectionValue == Never, Content == ForEach<Data, Data.Element.ID, RowContent>, Data.Element: Identifiable {}
}
public struct Section<Parent, Content, Footer>: OutlinedView {
  public init<S: StringProtocol>(_ title: S, @ViewBuilder content: () -> Content) where Parent == Text, Content: View, Footer == EmptyView {}
}
public struct ForEach<Data: RandomAccessCollection, ID: Hashable, Content>: OutlinedView {
  public init(_ data: Data, @ViewBuilder content: @escaping (Data.Element) -> Content) where ID == Data.Element.ID, Content: View, Data.Element: Identifiable {}
  public init(_ data: Data, id: KeyPath<Data.Element, ID>, @ViewBuilder content: @escaping (Data.Element) -> Content) where Content: View {}
}
public struct NavigationStack<Data, Root: View>: OutlinedView {
  public init(@ViewBuilder root: () -> Root) where Data == NavigationPath {}
}
public struct NavigationLink<Label: View, Destination: View>: OutlinedView {
  public init(@ViewBuilder destination: () -> Destination, @ViewBuilder label: () -> Label) {}
}

// MARK: Modifiers

extension View {
  nonisolated public func task(priority: TaskPriority = .userInitiated, @_inheritActorContext _ action: sending @escaping @isolated(any) () async -> Void) -> some View { self }
  nonisolated public func task<T: Equatable>(id value: T, priority: TaskPriority = .userInitiated, @_inheritActorContext _ action: sending @escaping @isolated(any) () async -> Void) -> some View { self }
  nonisolated public func refreshable(@_inheritActorContext action: @escaping @Sendable () async -> Void) -> some View { self }
  nonisolated public func searchable(text: Binding<String>, placement: SearchFieldPlacement = .automatic, prompt: Text? = nil) -> some View { self }
  nonisolated public func sheet<Content: View>(isPresented: Binding<Bool>, onDismiss: (() -> Void)? = nil, @ViewBuilder content: @escaping () -> Content) -> some View { self }
  nonisolated public func sheet<Item: Identifiable, Content: View>(item: Binding<Item?>, onDismiss: (() -> Void)? = nil, @ViewBuilder content: @escaping (Item) -> Content) -> some View { self }
  nonisolated public func swipeActions<T: View>(edge: HorizontalEdge = .trailing, allowsFullSwipe: Bool = true, @ViewBuilder content: () -> T) -> some View { self }
  nonisolated public func confirmationDialog<S: StringProtocol, A: View>(_ title: S, isPresented: Binding<Bool>, titleVisibility: Visibility = .automatic, @ViewBuilder actions: () -> A) -> some View { self }
  nonisolated public func toolbar<Content: View>(@ViewBuilder content: () -> Content) -> some View { self }
  nonisolated public func overlay<V: View>(alignment: Alignment = .center, @ViewBuilder content: () -> V) -> some View { self }
  nonisolated public func navigationTitle<S: StringProtocol>(_ title: S) -> some View { self }
  nonisolated public func buttonStyle<S: PrimitiveButtonStyle>(_ style: S) -> some View { self }
  nonisolated public func scaledToFit() -> some View { self }
  nonisolated public func frame(width: CGFloat? = nil, height: CGFloat? = nil, alignment: Alignment = .center) -> some View { self }
  nonisolated public func frame(
    minWidth: CGFloat? = nil, idealWidth: CGFloat? = nil, maxWidth: CGFloat? = nil, minHeight: CGFloat? = nil,
    idealHeight: CGFloat? = nil, maxHeight: CGFloat? = nil, alignment: Alignment = .center
  ) -> some View { self }
}
