#if canImport(FoundationNetworking)
  /// The task and the session behind a request.
  ///
  /// FoundationNetworking tells a protocol neither the session nor an upload's body, so both are read by reflection. If
  /// a later version hides them, stubs still answer, without the session's settings.
  struct Caller: @unchecked Sendable {
    private static let sessionOffset = Monitor<Int?>(nil)

    let settings: SessionSettings
    private let task: URLSessionTask?
    private let session: URLSession?

    /// Call it on the session's queue.
    init(task: URLSessionTask?, protocolClass: AnyClass) {
      self.task = task
      session = task.flatMap(Self.session)
      settings = SessionSettings(configuration: session?.configuration, protocolClass: protocolClass)
    }

    /// Why a stub cannot answer this kind of task, or nil if it can. A download's file has to be stored in a property
    /// of the protocol that is internal to FoundationNetworking.
    var unsupportedReason: String? {
      task is URLSessionDownloadTask ? "on Linux a download task cannot be stubbed; use a data task" : nil
    }

    /// Whether the body may come in pieces. `data(for:)` and completion handlers keep only the last piece. Call it on
    /// the session's queue.
    var acceptsPieces: Bool {
      guard let task, session?.delegate is any URLSessionDataDelegate else { return false }
      let behaviours = Self.field("behaviours", of: Self.field("taskRegistry", of: session)) as? [Int: Any]
      return behaviours?[task.taskIdentifier].map { "\($0)" == "callDelegate" } ?? false
    }

    /// Returns a way to read a body that is not in `httpBody`, if there is one. Call it on the session's queue.
    func pendingBody(of request: URLRequest) -> (@Sendable () async throws -> Data)? {
      let known = task is URLSessionUploadTask ? Self.field("knownBody", of: task) : nil
      if let data = Self.field("data", of: Self.field("some", of: known)) as? DispatchData {
        return { [body = Data(data)] in body }
      }
      if let file = Self.field("file", of: Self.field("some", of: known)) as? URL {
        return { try Data(contentsOf: file) }
      }
      if request.httpBodyStream != nil { return { try await BodyStream(request.httpBodyStream).readToEnd() } }
      guard known != nil, let session, let task, let delegate = task.delegate else { return nil }
      return {
        let stream: BodyStream = try await Self.ask(session) { answer in
          delegate.urlSession(session, task: task) { answer(BodyStream($0)) }
        }
        return try await stream.readToEnd()
      }
    }

    /// Tells the delegate that the whole body has been sent, as Foundation's own protocol does.
    func reportUpload(of count: Int) {
      guard let session, let task, let delegate = task.delegate else { return }
      let size = Int64(count)
      session.delegateQueue.addOperation {
        delegate.urlSession(
          session, task: task, didSendBodyData: size, totalBytesSent: size, totalBytesExpectedToSend: size)
      }
    }

    /// Lets the delegate change or refuse a redirect, and returns the request for the kit to answer next.
    /// `wasRedirectedTo` would crash.
    func follow(_ request: URLRequest, after response: HTTPURLResponse, on connection: Connection) async throws
      -> URLRequest?
    {
      guard let session, let task, let delegate = task.delegate else { return request }
      return try await Self.ask(session) { answer in
        delegate.urlSession(
          session, task: task, willPerformHTTPRedirection: response, newRequest: request, completionHandler: answer)
      }
    }

    /// Calls the delegate on its queue and awaits the answer. A delegate need not answer for a cancelled task.
    private static func ask<Answer: Sendable>(
      _ session: URLSession, _ question: @escaping @Sendable (@escaping @Sendable (Answer) -> Void) -> Void
    ) async throws -> Answer {
      let answers = Monitor<[Answer]>([])
      session.delegateQueue.addOperation { question { answer in answers.update { $0.append(answer) } } }
      return try await answers.wait { $0.first }
    }

    /// Reflecting each field costs microseconds and every request needs this one, so its index is looked up once.
    private static func session(of task: URLSessionTask) -> URLSession? {
      var mirror = Mirror(reflecting: task)
      while mirror.subjectType != URLSessionTask.self, let parent = mirror.superclassMirror { mirror = parent }
      let fields = mirror.children
      let offset = sessionOffset.update { offset in
        offset = offset ?? fields.enumerated().first { $0.element.label == "session" }?.offset
        return offset
      }
      return offset.flatMap { fields[fields.index(fields.startIndex, offsetBy: $0)].value as? URLSession }
    }

    private static func field(_ name: String, of subject: Any?) -> Any? {
      var mirror = subject.map { Mirror(reflecting: $0) }
      while let current = mirror {
        if let child = current.children.first(where: { $0.label == name }) { return child.value }
        mirror = current.superclassMirror
      }
      return nil
    }
  }
#endif
