package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/permissions/internal/subtree"
	"github.com/tenon/tenon/permissions/jail"
)

// systemFolders are those of Linux and macOS that hold programs and their settings.
func systemFolders() []string {
	return existing(
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/snap", "/proc", "/sys",
		// Not all of /System: its Volumes/Data has the users' files.
		"/System/Library", "/System/Applications", "/System/Cryptexes", "/System/iOSSupport", "/System/Volumes/Preboot",
		"/Library", "/Applications", "/private/var/db", "/private/var/select",
	)
}

// toolFilesInHome are what git and the toolchains read in the home folder.
var toolFilesInHome = []string{
	".gitconfig", ".gitignore", ".gitignore_global", ".config/git", ".config/go", ".rustup", ".local/lib",
	".cache/go-build", "Library/Caches/go-build", "Library/Application Support/go", "Library/Python",
}

// toolFolders is what the programs on the PATH need to start.
func toolFolders(f jail.Folders, path string) []string {
	var folders []string
	for _, bin := range filepath.SplitList(path) {
		folders = append(folders, bin)
		// A toolchain's libraries are beside its bin folder. But beside ~/bin, ~/.local/bin and /bin is much else.
		prefix := filepath.Dir(bin)
		isToolchain := filepath.Base(bin) == "bin" || filepath.Base(bin) == "shims"
		tooWide := subtree.Holds([]string{prefix}, f.Home) || filepath.Base(prefix) == ".local" ||
			filepath.Dir(prefix) == prefix
		if isToolchain && !tooWide {
			folders = append(folders, prefix)
		}
	}
	for _, name := range toolFilesInHome {
		folders = append(folders, filepath.Join(f.Home, name))
	}
	return existing(folders...)
}

// hiddenPaths lists what no command may read: the jail's private folders, and the credentials in the home folder.
func (s *Sandbox) hiddenPaths() []string {
	folders := s.jail.Folders()
	var credentials []string
	if folders.Home != "" {
		for _, name := range jail.Credentials() {
			credentials = append(credentials, filepath.Join(folders.Home, name))
		}
	}
	return existing(slices.Concat(folders.Private, credentials, s.secretsBeside(credentials))...)
}

// secretsBeside finds the copies of credentials, such as ~/.netrc.bak, and the other secret files in their folders.
func (s *Sandbox) secretsBeside(credentials []string) (found []string) {
	var listed []string
	for _, credential := range credentials {
		dir := filepath.Dir(credential)
		if slices.Contains(listed, dir) || subtree.Holds(s.jail.Folders().Roots, dir) { // scan covers the roots
			continue
		}
		listed = append(listed, dir)
		entries, _ := os.ReadDir(dir) // what we cannot list, a command cannot either
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if entry.Type()&os.ModeSymlink == 0 && jail.HasSecretName(path) && !isVirtualEnv(path) {
				found = append(found, path)
			}
		}
	}
	return found
}

// libraryIn lists the library folders, such as that of skills, that the jail keeps open inside its private ones.
func libraryIn(folders jail.Folders, hidden []string) []string {
	return outermost(slices.DeleteFunc(existing(folders.Library...), func(dir string) bool {
		return !subtree.Holds(folders.Private, dir) || len(within([]string{dir}, hidden)) > 0
	}))
}

// existing resolves the paths, and leaves out those that lead nowhere.
func existing(paths ...string) (found []string) {
	for _, path := range paths {
		resolved, err := jail.Canonical(path)
		if err == nil && filepath.IsAbs(resolved) && !slices.Contains(found, resolved) {
			found = append(found, resolved)
		}
	}
	return found
}

func exists(path string) bool { return len(existing(path)) > 0 }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// within keeps the paths that one of the folders holds.
func within(folders, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !subtree.Holds(folders, path) })
}

// outermost leaves out each path that is inside another.
func outermost(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(paths, func(other string) bool {
			return other != path && subtree.Holds([]string{other}, path)
		})
	})
}
