//go:build linux || darwin

package builtin_test

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/fake"
)

func (d *desk) stat(name string) fs.FileInfo {
	info, err := os.Lstat(d.path(name))
	d.check(err)
	return info
}

func TestEditKeepsModeAndSymlinkAndIsAtomic(t *testing.T) {
	d := newDesk(t)
	d.put("AGENTS.md", "a")
	d.check(os.Chmod(d.path("AGENTS.md"), 0o775))
	d.check(os.Symlink("AGENTS.md", d.path("CLAUDE.md")))
	before := d.stat("AGENTS.md")
	d.does("edit_file", swap("CLAUDE.md", "a", "b"))
	d.holds("AGENTS.md", "b")
	fake.Equal(t, "the mode", d.stat("AGENTS.md").Mode(), 0o775)
	fake.Equal(t, "the folder", d.does("list_dir", nil), "AGENTS.md\nCLAUDE.md@\n")
	if n, _ := unix.Listxattr(d.path("AGENTS.md"), nil); n == 0 {
		fake.Equal(t, "being written in place", os.SameFile(before, d.stat("AGENTS.md")), false)
	}
}

func TestEditKeepsHardLinks(t *testing.T) {
	d := newDesk(t)
	d.put("f", "a")
	d.check(os.Link(d.path("f"), d.path("twin")))
	d.does("edit_file", swap("f", "a", "longer"))
	d.holds("twin", "longer")
	d.does("edit_file", swap("f", "longer", "b"))
	d.holds("twin", "b")
}

func TestEditKeepsExtendedAttributes(t *testing.T) {
	d := newDesk(t)
	d.put("f", "a")
	if err := unix.Setxattr(d.path("f"), "user.tag", []byte("red"), 0); err != nil {
		t.Skip("this file system has no extended attributes:", err)
	}
	d.does("edit_file", swap("f", "a", "b"))
	value := make([]byte, 3)
	_, err := unix.Getxattr(d.path("f"), "user.tag", value)
	d.check(err)
	fake.Equal(t, "the attribute", string(value), "red")
}

func TestEditKeepsTheOwner(t *testing.T) {
	d := newDesk(t)
	d.put("f", "a")
	// Root can give the file away, and anyone else can give it to another of their groups.
	if groups, _ := os.Getgroups(); os.Chown(d.path("f"), 4242, 4243) != nil && len(groups) > 0 {
		_ = os.Chown(d.path("f"), -1, groups[len(groups)-1])
	}
	before := d.stat("f").Sys().(*syscall.Stat_t)
	d.does("edit_file", swap("f", "a", "b"))
	after := d.stat("f").Sys().(*syscall.Stat_t)
	fake.Equal(t, "the owner", [2]uint32{after.Uid, after.Gid}, [2]uint32{before.Uid, before.Gid})
}

func TestEditInAFolderClosedToNewFiles(t *testing.T) {
	d := newDesk(t)
	d.put("sub/f", "a")
	d.check(os.Chmod(d.path("sub"), 0o555))
	defer func() { d.check(os.Chmod(d.path("sub"), 0o755)) }()
	d.does("edit_file", swap("sub/f", "a", "b"))
	d.holds("sub/f", "b")
}

func TestSpecialFilesAreNamedAndNotOpened(t *testing.T) {
	d := newDesk(t)
	d.check(unix.Mkfifo(d.path("pipe"), 0o644))
	d.refuses("read_file", fields{"path": "pipe"}, "FIFO")
	d.refuses("write_file", fields{"path": "pipe", "content": "x"}, "FIFO")
	d.refuses("edit_file", swap("pipe", "a", "b"), "FIFO")
	d.refuses("list_dir", fields{"path": "pipe"}, "not a folder")
	d.refuses("read_file", fields{"path": "/dev/zero"}, "device")
}

func TestListDirKeepsEachNameOnOneLine(t *testing.T) {
	d := newDesk(t)
	d.put("a\nb", "")
	fake.Equal(t, "the list", d.does("list_dir", nil), `"a\nb"`+"\n")
}
