package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/internal/subtree"
)

// The real /tmp holds the user's sockets and other programs' files, so a session's commands get their own in its
// place. What they need of the real one, such as a workspace that is there, is carried over: each such entry of /tmp
// is mounted on an empty one of the same name.

const systemTmp = "/tmp"

// tmpEntry gives the name of the entry of /tmp that a path is in, or "".
func tmpEntry(path string) string {
	rest, inside := strings.CutPrefix(path, systemTmp+"/")
	if !inside {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// replacesTmp reports whether commands get the session's /tmp. They keep the real one where the user has opened it.
func (s *Sandbox) replacesTmp() bool {
	name, _ := s.Kind() // with no sandbox there is no name, and so no kind
	return s.replacesTmpIn(kinds()[name])
}

func (s *Sandbox) replacesTmpIn(k kind) bool {
	if s.session == nil || !k.ownTmp || !slices.Equal(existing(systemTmp), []string{systemTmp}) {
		return false
	}
	opened := existing(slices.Concat(s.tops(), s.opts.Readable, s.opts.Writable)...)
	needed := existing(systemTmp, os.TempDir())
	return len(within(opened, needed)) == 0
}

// carry returns the entries of the real /tmp to mount in the session's: those that hold one of the paths, and those
// of earlier commands. All commands mount the same ones, since a mount point is what none of them can remove.
func (s *Session) carry(paths []string) (carried []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.carried == nil {
		s.carried = map[string]bool{}
	}
	for _, path := range paths {
		if name := tmpEntry(path); name != "" && exists(path) {
			s.carried[name] = true
		}
	}
	root, err := os.OpenRoot(s.temp.tmp())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(s.carried)) {
		path := filepath.Join(systemTmp, name)
		if target, err := os.Readlink(path); err == nil {
			_ = root.Symlink(target, name) // it is there from the second command on
			continue
		}
		if !exists(path) {
			continue
		}
		if err := makeMountPoint(root, name, isDir(path)); err != nil {
			return nil, fmt.Errorf("showing %s in the sandbox: %w", path, err)
		}
		carried = append(carried, path)
	}
	return carried, nil
}

func makeMountPoint(root *os.Root, name string, folder bool) error {
	info, err := root.Lstat(name)
	switch {
	case err != nil && folder:
		return root.Mkdir(name, 0o700)
	case err != nil:
		return root.WriteFile(name, nil, 0o600)
	case info.IsDir() != folder || info.Mode()&os.ModeSymlink != 0:
		return errors.New("a scratch file has its name")
	}
	return nil
}

// hasEntry reports whether the session's /tmp has an entry of its own with this name.
func (s *Session) hasEntry(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.temp != "" && !s.carried[name] && hasName(filepath.Join(s.temp.tmp(), name))
}

// hasName is exists for a path that may be a link to nowhere.
func hasName(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// scratchFiles implements jail.Scratch.
type scratchFiles struct {
	*Sandbox
	takes func(path string) bool
}

func (s scratchFiles) Folders() []string {
	temp := s.session.folder()
	if temp == "" {
		return nil
	}
	return []string{temp.tmp(), temp.scratch()}
}

// Locate prefers the session's file to a real one of the same name, as its commands do.
func (s scratchFiles) Locate(path string) string {
	name := tmpEntry(path)
	if name == "" && path != systemTmp {
		return path
	}
	isOurs := name != "" && s.session.hasEntry(name)
	isReal := name != "" && hasName(filepath.Join(systemTmp, name))
	if !isOurs && (isReal || !s.takes(path)) || !s.replacesTmp() {
		return path
	}
	temp, err := s.session.open("")
	if err != nil {
		return path // which asks
	}
	return filepath.Join(temp.tmp(), strings.TrimPrefix(path, systemTmp))
}

// lend links from the real /tmp to each of the session's entries that a text names, until the result is called.
func (s *Session) lend(text string) (takeBack func()) {
	temp := s.folder()
	if temp == "" {
		return func() {}
	}
	entries, _ := os.ReadDir(temp.tmp()) // what is missed is not found, which the command will say
	var links []string
	for _, entry := range entries {
		link := filepath.Join(systemTmp, entry.Name())
		if !strings.Contains(text, link) || !s.hasEntry(entry.Name()) {
			continue
		}
		if err := os.Symlink(filepath.Join(temp.tmp(), entry.Name()), link); err == nil { // a real file stays
			links = append(links, link)
		}
	}
	return func() {
		for _, link := range links {
			if target, _ := os.Readlink(link); subtree.Holds([]string{temp.tmp()}, target) { // unless it was replaced
				_ = os.Remove(link)
			}
		}
	}
}

// addTmp gives the command the session's /tmp, with what it needs of the real one.
func (s *Sandbox) addTmp(w *wrapping) (err error) {
	if !s.replacesTmp() {
		return nil
	}
	l, folders := &w.limits, s.jail.Folders()
	self, _ := os.Executable() // the helper fails without it, and says so
	needed := slices.Concat(
		[]string{l.dir, s.jail.Dir(), folders.Home, self, w.Argv[0]}, filepath.SplitList(w.Getenv("PATH")),
		s.tops(), folders.Library, s.opts.Readable, l.readable, l.writable, l.hidden,
	)
	l.tmp = w.temp.tmp()
	l.carried, err = w.session.carry(slices.Concat(needed, existing(needed...)))
	l.tmpIsOurs = !slices.ContainsFunc(l.carried, func(path string) bool { return path != string(w.temp) })
	if w.Access == permissions.Write {
		l.writable = append(l.writable, l.tmp)
	}
	w.witness.ownTmp = true
	return err
}
