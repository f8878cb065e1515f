package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Kind names the sandbox in use, or says why there is none.
func (s *Sandbox) Kind() (string, error) { return s.probeOnce() }

// likelyKind is Kind for a description, which the model's first request waits for. A trial takes as long as the rest
// of the start, so until a command has needed one, this goes by the last trial on this machine. No command does.
func (s *Sandbox) likelyKind() (string, error) {
	if s.probed.Load() || s.ruledOut() != nil {
		return s.Kind()
	}
	last, _ := os.ReadFile(s.lastKindFile())
	if slices.Contains(s.candidates(), string(last)) {
		return string(last), nil
	}
	return s.Kind()
}

// probe picks the first kind that works here.
func (s *Sandbox) probe() (string, error) {
	defer s.probed.Store(true)
	if err := s.ruledOut(); err != nil {
		return "", err
	}
	var failures []error
	for _, name := range s.candidates() {
		output, err := s.try(kinds()[name])
		if err == nil {
			s.rememberKind(name)
			return name, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w %.200s", name, err, strings.TrimSpace(string(output))))
	}
	s.rememberKind("")
	return "", errors.Join(failures...)
}

// ruledOut says why no kind need be tried.
func (s *Sandbox) ruledOut() error {
	if s.opts.Kind == "off" {
		return errors.New("the settings turn it off")
	}
	if isRootInOthersFolder(s.jail.Dir()) {
		return errors.New("tenon runs as root in another user's folder; run it as that user")
	}
	return nil
}

// rememberKind notes the result of a trial for likelyKind. If that fails, the next start waits for its own.
func (s *Sandbox) rememberKind(name string) {
	file := s.lastKindFile()
	if file == "" || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	_ = os.WriteFile(file, []byte(name), 0o600)
}

// lastKindFile is "" where there is no home folder. Each setting of the kind has a file of its own.
func (s *Sandbox) lastKindFile() string {
	cache := s.userCache(os.Getenv)
	if cache == "" {
		return ""
	}
	return filepath.Join(cache, "sandbox-kind", cmp.Or(s.opts.Kind, "auto"))
}

// candidates lists the kinds to try, the best first.
func (s *Sandbox) candidates() []string {
	switch {
	case s.opts.Kind != "" && s.opts.Kind != "auto":
		return []string{s.opts.Kind}
	case runtime.GOOS == "darwin":
		return []string{"seatbelt"}
	}
	return []string{"namespaces", "bubblewrap", "landlock"}
}

// try confines a command that does nothing, since only running one shows what the system allows.
func (s *Sandbox) try(k kind) (output []byte, err error) {
	l := limits{dir: s.jail.Dir(), readable: systemFolders(), network: s.opts.Network, image: s.opts.Image}
	c, err := k.wrap(l, []string{"/bin/sh", "-c", ":"})
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.SysProcAttr = c.Attr
	cmd.Env = []string{} // nil would pass on ours
	return cmd.CombinedOutput()
}
