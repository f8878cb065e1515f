// Package protocol has no code. The wires are in its folders, each behind an interface
// of core, and its tests are the one suite that every model client must pass.
package protocol
