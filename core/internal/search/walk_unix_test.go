//go:build unix

package search

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNoLinkIsFollowed(t *testing.T) {
	tr := newTree(t, contents{"d/a": "x", "~/out/a": "x", ".env": "x"})
	for name, to := range map[string]string{"dir": "d", "file": "d/a", "loop": ".", "out": tr.path("~/out"), "secret": ".env", "void": "none"} {
		tr.must(os.Symlink(to, tr.path(name)))
	}
	tr.same("files", tr.files(".", ""), "d/a", "dir", "file", "loop", "out", "secret", "void")
	lines, _ := tr.grep(".", "x", 0, 10)
	tr.same("lines", lines, "d/a:1:x")
}

func TestFIFOIsNeverWaitedOn(t *testing.T) {
	tr := newTree(t, contents{"d/a": "x"})
	for _, name := range []string{"pipe", ".gitignore", "d/.git"} {
		tr.must(unix.Mkfifo(tr.path(name), 0o666))
	}
	lines, _ := tr.grep(".", "x", 0, 10)
	tr.same("lines", lines, "d/a:1:x")
	tr.same("files", tr.files("d", ""), "a")
	if _, _, err := Grep(t.Context(), tr.scope("pipe", ""), tr.query("x", 0, 1)); err == nil || !strings.Contains(err.Error(), "FIFO") {
		t.Errorf("got %v, want an error that names the FIFO", err)
	}
}

func TestUnreadablePlacesArePassedOver(t *testing.T) {
	tr := newTree(t, contents{"a": "", "closed/b": "", "z": "x"})
	tr.must(os.Chmod(tr.path("a"), 0))
	tr.must(os.Chmod(tr.path("closed"), 0))
	defer func() { tr.must(os.Chmod(tr.path("closed"), 0o777)) }()
	lines, _ := tr.grep(".", "x", 0, 10)
	tr.same("lines", lines, "z:1:x")
}
