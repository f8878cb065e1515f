package jail

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/permissions"
)

// asOnDisk gives the one name of a path that has no link in it, or else the path as it is. On macOS a file also
// answers to another case, to another form of its accents, and to names under /System/Volumes/Data, /.nofollow and
// /.vol. Paths are compared as text, here and in Seatbelt, so each must have the name that the kernel knows it by.
func asOnDisk(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return path
	}
	var spelled string
	if info.IsDir() {
		spelled = textAttribute(path, unix.ATTR_CMN_FULLPATH)
	} else {
		// The kernel may answer with any of a file's hard links, so its folder is asked for the path.
		name := textAttribute(path, unix.ATTR_CMN_NAME)
		if permissions.FoldName(name) != permissions.FoldName(filepath.Base(path)) {
			name = filepath.Base(path)
		}
		spelled = filepath.Join(asOnDisk(filepath.Dir(path)), name)
	}
	if spelled == path {
		return path
	}
	if same, err := os.Lstat(spelled); err != nil || !filepath.IsAbs(spelled) || !os.SameFile(info, same) {
		return path
	}
	return spelled
}

// textAttribute calls getattrlist(2), and gives "" if that fails. Unlike F_GETPATH it opens nothing, which could
// wait on a FIFO, or drop the locks that this process holds on a database.
func textAttribute(path string, attribute uint32) string {
	name, err := syscall.BytePtrFromString(path)
	if err != nil {
		return ""
	}
	request := unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: attribute}
	// The reply is its own size, then the text's offset from that field on, the text's size, and the text with a NUL.
	const offsetField, header = 4, 12
	var reply [header + unix.PathMax]byte
	_, _, errno := syscall.Syscall6(syscall.SYS_GETATTRLIST,
		uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&request)),
		uintptr(unsafe.Pointer(&reply)), uintptr(len(reply)), unix.FSOPT_NOFOLLOW, 0)
	start := offsetField + int(binary.NativeEndian.Uint32(reply[offsetField:]))
	if errno != 0 || start < header || start >= len(reply) {
		return ""
	}
	text, _, _ := bytes.Cut(reply[start:], []byte{0})
	return string(text)
}
