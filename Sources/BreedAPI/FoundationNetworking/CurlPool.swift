import WebGroundwork

#if canImport(FoundationNetworking)
  internal import CBreedCurl

  /// Runs transfers on one libcurl multi handle, which keeps their connections. It holds a thread only while it has work.
  final class CurlPool: @unchecked Sendable {
    /// How often, in milliseconds, transfers that are waiting are checked for their time-out.
    private static let pollInterval: Int32 = 250

    private let multi: OpaquePointer? = curl_multi_init()
    private let queue = DispatchQueue(label: "Breeds.curl")
    private let arrivals = Locked<[CurlTransfer]>([])
    /// The running transfers by easy handle. Access it only on the queue.
    private var running: [OpaquePointer?: CurlTransfer] = [:]

    init(connectionsPerHost: Int) {
      curl_multi_set_number(multi, Int32(CURLMOPT_MAX_HOST_CONNECTIONS), connectionsPerHost)
    }

    deinit {
      withSIGPIPEBlocked { curl_multi_cleanup(multi) }
    }

    func start(_ transfer: CurlTransfer) {
      arrivals.withLock { $0.append(transfer) }
      curl_multi_wakeup(multi)
      queue.async { withSIGPIPEBlocked(self.runUntilIdle) }
    }

    func cancel(_ transfer: CurlTransfer) {
      transfer.isCancelled.withLock { $0 = true }
      curl_multi_wakeup(multi)
    }

    private func runUntilIdle() {
      while true {
        for transfer in arrivals.withLock({ exchange(&$0, with: []) }) {
          running[transfer.easy] = transfer
          if curl_multi_add_handle(multi, transfer.easy) != 0 { end(transfer.easy, code: CURLE_FAILED_INIT) }
        }
        for (easy, transfer) in running where transfer.isCancelled.value || transfer.hasTimedOut() {
          end(easy, code: CURLE_OPERATION_TIMEDOUT)
        }
        guard !running.isEmpty else { return }
        let countBefore = running.count
        var unused: Int32 = 0
        curl_multi_perform(multi, &unused)
        while let message = curl_multi_info_read(multi, &unused)?.pointee {
          end(message.easy, code: Int(message.data.code))
        }
        // A transfer that ends frees its connection for one that is waiting, but libcurl 7.88 does not wake the poll.
        if running.count == countBefore { curl_multi_poll(multi, nil, 0, Self.pollInterval, nil) }
      }
    }

    private func end(_ easy: OpaquePointer?, code: Int) {
      curl_multi_remove_handle(multi, easy)
      if running[easy]?.restartsWithoutDecoding(after: code) == true, curl_multi_add_handle(multi, easy) == 0 { return }
      running.removeValue(forKey: easy)?.finish(code: code)
    }
  }

  /// Runs `body` with SIGPIPE blocked on this thread, and discards any that it raises.
  ///
  /// Some versions of libcurl write to a TLS socket that the server has closed, and the signal would kill the process.
  /// The process's handlers belong to the app, so they are not changed.
  func withSIGPIPEBlocked(_ body: () -> Void) {
    var pipeSignal = sigset_t()
    var previous = sigset_t()
    sigemptyset(&pipeSignal)
    sigaddset(&pipeSignal, SIGPIPE)
    pthread_sigmask(SIG_BLOCK, &pipeSignal, &previous)
    body()
    var noWait = timespec()
    while sigtimedwait(&pipeSignal, nil, &noWait) == SIGPIPE {}
    pthread_sigmask(SIG_SETMASK, &previous, nil)
  }
#endif
