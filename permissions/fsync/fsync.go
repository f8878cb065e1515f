// Package fsync puts files on the disk, as firmly as their volume can. It imports nothing of tenon.
package fsync

import (
	"errors"
	"os"
	"syscall"
)

// File is f.Sync for any volume. On macOS that asks the drive to empty its cache too, which network, FUSE and exFAT
// volumes may refuse. Go falls back on a plain fsync after only one of the errors that they refuse with.
func File(f interface{ Sync() error }) error {
	err := f.Sync()
	if file, ok := f.(*os.File); ok && isUnsupported(err) {
		return plain(file)
	}
	return err
}

// Dir makes the names in an open folder durable. Some network volumes cannot, which is no error.
func Dir(dir *os.File) error {
	if err := File(dir); !isUnsupported(err) {
		return err
	}
	return nil
}

func isUnsupported(err error) bool {
	return errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENOTTY) || errors.Is(err, errors.ErrUnsupported)
}
