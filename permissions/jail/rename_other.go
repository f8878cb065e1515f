//go:build !unix

package jail

import (
	"errors"
	"os"
)

func rename(*os.Root, string, *os.Root, string) error { return errors.ErrUnsupported }
