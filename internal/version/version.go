// Package version names this release.
package version

// Number is the release's semantic version.
const Number = "0.2.0"
