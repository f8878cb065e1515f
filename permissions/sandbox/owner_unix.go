//go:build unix

package sandbox

import (
	"os"
	"syscall"
)

// rootAsGuest reports whether we are root in another user's folder, which root cannot use once it has no privileges.
func rootAsGuest(dir string) bool {
	var stat syscall.Stat_t
	return os.Geteuid() == 0 && syscall.Stat(dir, &stat) == nil && stat.Uid != 0
}
