/// The package's version, which the command prints and requests carry.
package let releaseVersion: String = "3.0.0"
