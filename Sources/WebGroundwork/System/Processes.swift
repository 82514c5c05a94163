import Foundation

/// Whether a process has this id, even one that belongs to another user.
package func processExists(_ id: pid_t) -> Bool { kill(id, 0) == 0 || errno != ESRCH }
