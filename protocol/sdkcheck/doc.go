// Package sdkcheck holds tenon's model clients against the vendors' official Go SDKs.
// An SDK's types must carry our requests with nothing lost, and it must read the
// streams in testdata/streams as we do. No test leaves the machine.
//
// It is a module of its own so that tenon does not depend on the SDKs.
package sdkcheck
