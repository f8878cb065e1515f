package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions/jail"
)

// Folders is the jail's view of this machine, around a workspace's roots.
func (s *Settings) Folders(roots ...string) jail.Folders {
	own := []string{
		s.ConfigDir, s.DataDir, s.UserFile(), s.Credentials().File(), s.Choices().Dir, s.MemoryDir(), s.MCPLoginDir(),
	}
	private := slices.Concat(own, movedCredentials(), windowsCredentials())
	return jail.Folders{Roots: roots, Home: s.Home, Private: private, Library: library(s.Home)}
}

// windowsCredentials lists where programs keep logins under AppData, whose variables are set only on Windows.
func windowsCredentials() (paths []string) {
	for _, in := range []struct {
		variable string
		names    []string
	}{
		{"APPDATA", []string{
			"GitHub CLI", "gcloud", "gnupg", "rclone", "postgresql", "terraform.d/credentials.tfrc.json", "Mozilla",
			"Microsoft/Credentials", "Microsoft/Protect", "Microsoft/UserSecrets", "Microsoft/Windows/PowerShell/PSReadLine",
		}},
		{"LOCALAPPDATA", []string{"Microsoft/Credentials", "Microsoft/Edge/User Data", "Google/Chrome/User Data"}},
	} {
		dir := os.Getenv(in.variable)
		if !filepath.IsAbs(dir) {
			continue
		}
		for _, name := range in.names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// library lists the folders of toolchains and downloaded dependencies, which are free to read.
func library(home string) []string {
	dirs := []string{
		"/usr/include", "/usr/lib", "/usr/share", "/usr/local/go", "/usr/local/include", "/usr/local/lib",
		"/opt/homebrew/Cellar",
	}
	if home == "" {
		return dirs
	}
	inHome := func(variable, usual string) string { return cmp.Or(os.Getenv(variable), filepath.Join(home, usual)) }
	for _, dir := range []string{
		os.Getenv("GOROOT"),
		cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(inHome("GOPATH", "go"), "pkg", "mod")),
		filepath.Join(inHome("CARGO_HOME", ".cargo"), "registry"),
		filepath.Join(inHome("RUSTUP_HOME", ".rustup"), "toolchains"),
		filepath.Join(inHome("PYENV_ROOT", ".pyenv"), "versions"),
		filepath.Join(inHome("NVM_DIR", ".nvm"), "versions"),
		filepath.Join(home, ".m2", "repository"),
	} {
		if filepath.IsAbs(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// movedCredentials lists the credentials that variables put in other places than the usual ones.
func movedCredentials() []string {
	var paths []string
	for _, usual := range jail.Credentials() {
		for _, moved := range []struct{ prefix, variable string }{
			{".config/", "XDG_CONFIG_HOME"},
			{".local/share/", "XDG_DATA_HOME"},
			{".cache/", "XDG_CACHE_HOME"},
			{".cargo/", "CARGO_HOME"},
			{".docker/", "DOCKER_CONFIG"},
		} {
			rest, under := strings.CutPrefix(usual, moved.prefix)
			if dir := os.Getenv(moved.variable); under && dir != "" {
				paths = append(paths, filepath.Join(dir, rest))
			}
		}
	}
	for _, variable := range []string{
		"GH_CONFIG_DIR", "GNUPGHOME", "KUBECONFIG", "NETRC", "PGPASSFILE", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR",
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "PASSWORD_STORE_DIR",
	} {
		paths = append(paths, filepath.SplitList(os.Getenv(variable))...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || path == os.DevNull })
}

// Locate gives the absolute path of one that the user wrote, from the workspace or from "~/".
func Locate(path, workspace, home string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok && home != "" {
		return filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		return filepath.Join(workspace, path)
	}
	return path
}
