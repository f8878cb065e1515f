package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/tenon/tenon/permissions/jail"
)

// tempPrefix begins the name of each session's temporary folder.
const tempPrefix = "tenon-sandbox-"

// Session is what one session's sandboxed commands share: a loopback and temporary files. It outlasts the Sandbox,
// which is made anew when the settings change. The zero value is ready, and makes nothing until it is used.
type Session struct {
	loopback loopback

	mu      sync.Mutex
	temp    tempFolder
	remove  func()
	closed  bool
	carried map[string]bool // the entries of the real /tmp that commands see in their own
}

// tempFolder holds a session's temporary files. Commands can write to the folders in it, and not to it.
type tempFolder string

// tmp is mounted over /tmp, in the kinds that can.
func (t tempFolder) tmp() string { return filepath.Join(string(t), "tmp") }

// scratch is $TMPDIR, which has one name inside every kind of sandbox and outside.
func (t tempFolder) scratch() string { return filepath.Join(string(t), "scratch") }

// macTemp matches the temporary folder that macOS gives each user.
var macTemp = regexp.MustCompile(`^(/private)?/var/folders/[^/]+/[^/]+/T/?$`)

// tempParent says where a session's folder goes, given $TMPDIR. A socket's path has at most 103 bytes on macOS, and
// under that system's own folder only 13 would be left for the name of one that a command makes.
func tempParent(tmpdir string) string {
	if macTemp.MatchString(cmp.Or(tmpdir, os.TempDir())) {
		return systemTmp
	}
	return tmpdir
}

// open returns the session's folder, which the first call makes in parent.
func (s *Session) open(parent string) (tempFolder, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errors.New("the session has ended")
	}
	if s.temp != "" && !exists(string(s.temp)) { // the system clears old temporary files
		s.remove()
		s.temp = ""
	}
	if s.temp == "" {
		dir, err := os.MkdirTemp(tempParent(parent), tempPrefix)
		if err == nil {
			dir, err = jail.Canonical(dir)
		}
		if err != nil {
			return "", fmt.Errorf("the sandbox's temporary folder: %w", err)
		}
		s.temp, s.remove = tempFolder(dir), holdTemp(dir)
		removeStaleTemps(filepath.Dir(dir))
	}
	return s.temp, errors.Join(ensureOwnFolder(s.temp.tmp()), ensureOwnFolder(s.temp.scratch()))
}

// folder is empty until the session has one.
func (s *Session) folder() tempFolder {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.temp
}

// Close removes the temporary files. The session's commands must have ended.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.temp != "" {
		s.remove()
	}
	s.temp, s.closed = "", true
}

// ensureOwnFolder makes a folder that commands will write to, and refuses a link: where the settings let a command
// write around that folder, it could have left one to any other.
func ensureOwnFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("a folder for the sandbox: %w", err)
	}
	if resolved, _ := filepath.EvalSymlinks(dir); resolved != dir { // a failure gives no path
		return fmt.Errorf("the sandbox's folder %s has become a link; remove it", dir)
	}
	return nil
}

// Join makes the sandbox's commands part of a session, and has its jail find the files of the session's /tmp.
// A new name in /tmp is taken for one of those if isScratch says so. Call it before the first use of either.
func (s *Sandbox) Join(session *Session, isScratch func(path string) bool) {
	s.session = session
	s.jail.UseScratch(scratchFiles{s, isScratch})
}

// SharedFolder makes a folder for Program.Shared. The caller removes it, or else it goes with the session.
func (s *Sandbox) SharedFolder() (string, error) {
	if s.session == nil {
		return os.MkdirTemp("", tempPrefix)
	}
	temp, err := s.session.open("")
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(string(temp), "")
}
