//go:build !darwin

package fsync

import "os"

func plain(f *os.File) error { return f.Sync() }
