package fsync

import (
	"os"
	"syscall"
)

func plain(f *os.File) error {
	if err := syscall.Fsync(int(f.Fd())); err != nil {
		return &os.PathError{Op: "sync", Path: f.Name(), Err: err}
	}
	return nil
}
