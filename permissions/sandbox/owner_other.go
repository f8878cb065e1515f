//go:build !unix

package sandbox

func rootAsGuest(string) bool { return false }
