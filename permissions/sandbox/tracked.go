package sandbox

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/permissions/jail"
)

const (
	listTimeout = 10 * time.Second // for git to list an index
	// indexVersion4 begins an index that stores each name only as it differs from the one before.
	indexVersion4 = "DIRC\x00\x00\x00\x04"
)

// Tracked lists the files and folders that the sandbox hides and git may track, by the top of their repository.
func (s *Sandbox) Tracked() map[string][]string {
	found := s.latest.Load()
	if found == nil {
		fresh, _ := s.scan() // with too many folders there is no sandbox, and nothing is hidden
		found = &fresh
	}
	return s.tracked(*found, slices.Concat(found.secret, s.outsideConfinement()))
}

func (s *Sandbox) tracked(found findings, paths []string) map[string][]string {
	byTop := map[string][]string{}
	if len(paths) == 0 {
		return byTop
	}
	for _, r := range repositories(jail.Folders{Roots: s.repositoryTops(found)}) {
		if tracked := r.tracked(paths); len(tracked) > 0 {
			byTop[r.top] = tracked
		}
	}
	return byTop
}

// tracked picks the paths that the index may name, or name something in. It only searches
// the bytes of the index, which is quick, and errs on the side of taking a path for tracked.
func (r repository) tracked(paths []string) (found []string) {
	paths = within([]string{r.top}, paths)
	if len(paths) == 0 {
		return nil
	}
	if info, err := os.Stat(filepath.Join(r.own, "index")); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	index, _ := os.ReadFile(filepath.Join(r.own, "index"))
	if bytes.HasPrefix(index, []byte(indexVersion4)) || hasSplitIndex(r.own) {
		index = listIndex(r.top)
	}
	for _, path := range paths {
		name := strings.TrimPrefix(path, r.top+"/")
		if name != ".git" && (bytes.Contains(index, []byte(name+"\x00")) || bytes.Contains(index, []byte(name+"/"))) {
			found = append(found, path)
		}
	}
	return found
}

func hasSplitIndex(gitDir string) bool {
	entries, _ := os.ReadDir(gitDir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), "sharedindex.")
	})
}

// listIndex has git spell out the names of an index that shortens them, or keeps them in another file.
func listIndex(top string) []byte {
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", "--no-pager", "-c", "core.fsmonitor=", "ls-files", "-z", "--sparse")
	cmd.Dir = top
	cmd.Env = []string{"GIT_ALLOW_PROTOCOL=none"}
	names, _ := cmd.Output() // a git that cannot read the index here cannot in the sandbox
	return names
}

// tracksAny reports whether a repository that a root is in may track one of the paths.
func (s *Sandbox) tracksAny(paths []string) bool {
	return slices.ContainsFunc(repositories(s.jail.Folders()), func(r repository) bool {
		return len(r.tracked(paths)) > 0
	})
}
