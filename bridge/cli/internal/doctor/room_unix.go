//go:build unix

package doctor

import "golang.org/x/sys/unix"

// room is the bytes that the user can still write in dir.
func room(dir string) (uint64, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	return uint64(fs.Bavail) * uint64(fs.Bsize), err //nolint:unconvert // their types differ by system
}
