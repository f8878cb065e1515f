package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/permissions/internal/subtree"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	maxFolders = 200_000
	maxFound   = 2000
	// timeResolution is how coarsely a file system may round a folder's time.
	// A folder that changed more recently than this may change again and keep its time.
	timeResolution = 2 * time.Second
	// foldersPerWorker keeps a small level of the tree on one goroutine.
	foldersPerWorker = 32
)

// findings are the files that a sandbox protects.
type findings struct {
	secret  []string // must not be read
	guarded []string // must not be changed
	hooks   []string // the folders of git's hooks, which need not exist
}

// scan finds what must be protected now. It is incomplete if there are too many folders or findings.
func (s *Sandbox) scan() (found findings, complete bool) {
	found, complete = s.scanner.walk(s.jail, append(s.tops(), existing(s.opts.Personal...)...))
	// What git's config names can change while no folder does, so the scanner cannot remember it.
	for _, top := range s.repositoryTops(found) {
		startup := s.jail.GitStartup(top)
		found.hooks = append(found.hooks, startup.Hooks...)
		for _, path := range existing(startup.Paths()...) {
			if !s.jail.IsGuarded(path) && !slices.Contains(found.guarded, path) {
				found.guarded = append(found.guarded, path)
			}
		}
	}
	return found, complete
}

// scanner remembers what each folder held, so that scanning again costs one lstat a folder.
type scanner struct {
	mu      sync.Mutex
	folders map[string]*scannedFolder
}

type scannedFolder struct {
	findings
	modified   time.Time // zero if it was too recent to be trusted
	subfolders []string
}

// walk goes through the trees at tops, a level at a time.
func (s *scanner) walk(j *jail.Jail, tops []string) (all findings, complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := make(map[string]*scannedFolder, len(s.folders))
	level := tops
	for len(level) > 0 {
		var next []string
		for i, folder := range s.refreshAll(j, level) {
			dir := level[i]
			if folder == nil || seen[dir] != nil {
				continue
			}
			seen[dir] = folder
			next = append(next, folder.subfolders...)
			all.secret = append(all.secret, folder.secret...)
			// A guarded folder stands for all in it, and is entered only for its secrets.
			if len(folder.guarded) > 0 && (slices.Contains(tops, dir) || !j.IsGuarded(dir)) {
				all.guarded = append(all.guarded, folder.guarded...)
			}
		}
		if len(seen)+len(next) > maxFolders || len(all.secret)+len(all.guarded) > maxFound {
			return all, false
		}
		level = next
	}
	s.folders = seen
	// A link to /dev/null blanks a secret file, and must not take that device away.
	all.secret = slices.DeleteFunc(existing(all.secret...), func(path string) bool { return path == os.DevNull })
	return all, true
}

// refreshAll refreshes folders on all cores, and returns them in the order of dirs.
func (s *scanner) refreshAll(j *jail.Jail, dirs []string) []*scannedFolder {
	folders := make([]*scannedFolder, len(dirs))
	workers := min(runtime.GOMAXPROCS(0), 1+len(dirs)/foldersPerWorker)
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			for i := first; i < len(dirs); i += workers {
				folders[i] = s.refresh(j, dirs[i])
			}
		})
	}
	wg.Wait()
	return folders
}

// refresh reads a folder unless it is unchanged. One that is gone gives nil.
func (s *scanner) refresh(j *jail.Jail, dir string) *scannedFolder {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return nil
	}
	if known := s.folders[dir]; known != nil && known.modified.Equal(info.ModTime()) {
		return known
	}
	return scanFolder(j, dir, info.ModTime())
}

func scanFolder(j *jail.Jail, dir string, modified time.Time) *scannedFolder {
	folder := &scannedFolder{}
	if time.Since(modified) > timeResolution {
		folder.modified = modified
	}
	entries, _ := os.ReadDir(dir) // what we cannot list, a command cannot either
	thirdParty := isThirdParty(j, dir)
	inGit := filepath.Base(dir) == ".git"
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if thirdParty || inGit {
			// Only a file's name counts here: a package or a branch may be called anything,
			// and their startup files are never run.
			if entry.Type().IsRegular() && jail.HasSecretName(path) {
				folder.secret = append(folder.secret, path)
			} else if entry.Type() == fs.ModeDir && !inGit {
				folder.subfolders = append(folder.subfolders, path)
			}
			continue
		}
		if j.IsSecret(path) && (!entry.IsDir() || !isVirtualEnv(path)) {
			folder.secret = append(folder.secret, path)
			continue
		}
		if j.IsGuarded(path) {
			folder.guarded = append(folder.guarded, path)
		}
		if entry.Type() == fs.ModeDir {
			folder.subfolders = append(folder.subfolders, path)
		}
	}
	return folder
}

// isThirdParty reports whether a folder holds installed packages. A workspace that is itself in such a folder does not.
func isThirdParty(j *jail.Jail, dir string) bool {
	if _, inside, ok := subtree.Find(j.Folders().Roots, dir); ok {
		dir = inside
	}
	return slices.ContainsFunc(strings.Split(dir, string(filepath.Separator)), func(name string) bool {
		return name == "node_modules" || name == "site-packages"
	})
}

// isVirtualEnv tells a Python environment called .env from a folder of secrets.
func isVirtualEnv(dir string) bool { return exists(filepath.Join(dir, "pyvenv.cfg")) }

// createdSince lists the guarded files that an earlier scan did not find. A new repository is not one of them.
func (s *Sandbox) createdSince(before findings) (created []string) {
	now, _ := s.scan() // what an incomplete scan finds is still worth naming
	for _, path := range slices.Concat(now.guarded, now.secret) {
		isGuarded := s.jail.IsGuarded(path) || slices.Contains(now.guarded, path)
		isNew := !slices.Contains(before.guarded, path) && !slices.Contains(before.secret, path)
		if isGuarded && isNew && filepath.Base(path) != ".git" {
			created = append(created, path)
		}
	}
	return created
}
