/// Reports the end of a task without meeting the deadlock in Linux's `data(for:)`.
///
/// That method resumes its caller from inside the report, which needs the calling task's lock. A thread that cancels
/// the task holds that lock while it waits for the session's queue, so a report made on the queue can wait for ever.
/// A report made elsewhere races with the session's unlocked task table instead. So the report runs on another thread
/// while the queue stands still, and the queue moves on if the report stalls, which it does only on that lock, after
/// it has read the table.
enum Ending {
  static func report(_ report: @escaping () -> Void) {
    #if canImport(FoundationNetworking)
      nonisolated(unsafe) let report = report
      let (started, finished) = (DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
      // A queue of its own, at another priority than the sessions', always gets a thread.
      DispatchQueue(label: "HTTPStubs.Ending", qos: .userInitiated).async {
        started.signal()
        report()
        finished.signal()
      }
      if finished.wait(timeout: .now() + .milliseconds(10)) == .success { return }
      started.wait()
      _ = finished.wait(timeout: .now() + .milliseconds(10))
    #else
      report()
    #endif
  }
}
