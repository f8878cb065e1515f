package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions/internal/winpath"
)

// respell turns the spellings of Windows and of Git's bash into an ordinary path. It touches no disk, because a
// mere look at \\host\share would sign the user in to that host. Short names and case are left to realPath.
func (j *Jail) respell(name string) (string, error) {
	root, rest, err := j.cutRoot(filepath.ToSlash(name))
	if err != nil {
		return "", &misspelled{problem: err.Error()}
	}
	plain, known := winpath.Plain(rest)
	if base := path.Base(plain); winpath.IsDevice(base) && !isOrdinaryName(base) {
		return "", &misspelled{problem: "Windows keeps that name for a device; choose another"}
	}
	file := filepath.FromSlash(root + plain)
	if plain == rest {
		return file, nil
	}
	odd := &misspelled{problem: "on Windows a name has no colon, and ends with no dot or space; give the file's own name"}
	if known {
		odd.file = file
	}
	return "", odd
}

// isOrdinaryName is true of a name such as aux.c on Windows 11, which has freed those with an extension.
func isOrdinaryName(base string) bool { return strings.Contains(base, ".") && filepath.IsLocal(base) }

// cutRoot splits a path with slashes into where it starts, which is "" if it is relative, and the rest.
func (j *Jail) cutRoot(name string) (root, rest string, err error) {
	if root, rest, found := winpath.CutDrive(name); found {
		return root, rest, nil
	}
	if rest, found := strings.CutPrefix(name+"/", "/tmp/"); found { // as Git's bash has it
		return os.TempDir() + "/", rest, nil
	}
	volume := filepath.VolumeName(name)
	switch {
	case len(volume) > len("C:"):
		if share := j.knownShare(volume); share != "" {
			return share, name[len(volume):], nil
		}
		return "", "", errors.New("it is a device, or on a share that holds no folder of the workspace; " +
			"give a path with a drive, or add the folder with --add-dir")
	case volume != "" || strings.HasPrefix(name, "/"):
		return "", "", errors.New("it is neither relative nor absolute; start it with a drive and a slash, as in C:/")
	}
	return "", name, nil
}

// knownShare returns a network share as the jail's folders spell it, or "" if none of them is on it.
func (j *Jail) knownShare(volume string) string {
	f := j.folders
	for _, folder := range slices.Concat(f.Roots, j.givenRoots, f.Library, f.Private, []string{f.Home}) {
		if share := filepath.VolumeName(folder); strings.EqualFold(share, volume) {
			return share
		}
	}
	return ""
}

// checkNoJunction refuses a path in which a junction is left, since that may lead anywhere. Go follows
// junctions as links only with the setting that tenon's go.mod has, and that an embedder's may lack.
func checkNoJunction(resolved string) error {
	for dir := resolved; !isFileSystemRoot(dir); dir = filepath.Dir(dir) {
		info, err := os.Lstat(dir)
		if err != nil || info.Mode()&fs.ModeIrregular == 0 {
			continue
		}
		if target, err := os.Readlink(dir); err == nil {
			return &misspelled{problem: fmt.Sprintf("%s is a junction to %s; give the path from there", dir, target)}
		}
	}
	return nil
}
