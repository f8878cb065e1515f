//go:build !unix

package sandbox

func hold(string) (release func(), held bool) { return func() {}, false }

func sweep(string) {}
