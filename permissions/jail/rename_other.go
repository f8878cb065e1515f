//go:build !unix

package jail

import (
	"errors"
	"os"
)

// rename works only within one folder, which is all that os.Root can do.
func rename(from *os.Root, old string, into *os.Root, name string) error {
	source, sourceErr := from.Stat(".")
	target, targetErr := into.Stat(".")
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return err
	}
	if !os.SameFile(source, target) {
		return errors.ErrUnsupported
	}
	return from.Rename(old, name)
}
