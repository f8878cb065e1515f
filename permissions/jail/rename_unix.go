//go:build unix

package jail

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// rename works between two open folders, which os.Root cannot.
func rename(from *os.Root, old string, into *os.Root, name string) error {
	a, err := from.Open(".")
	if err != nil {
		return err
	}
	defer a.Close()
	b, err := into.Open(".")
	if err != nil {
		return err
	}
	defer b.Close()
	if err = unix.Renameat(int(a.Fd()), old, int(b.Fd()), name); errors.Is(err, unix.EXDEV) {
		return errors.ErrUnsupported
	}
	return err
}
