package instructions

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/internal/charset"
	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/internal/subpath"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	maxFile  = 32 << 10 // bytes that a model is told of one file
	maxScope = 64 << 10 // bytes of the files that are told together
	maxFiles = 200      // that are told together, or looked into as rules
	// maxRead leaves room for front matter, and lets a secret that crosses maxFile be masked whole.
	maxRead = 2 * maxFile
)

var (
	errSecret  = errors.New("it is a secret path or one that a rule closes, or a link to one")
	errTooMany = fmt.Errorf("it is past the limit of %d files, as is all after it; keep fewer", maxFiles)
)

// file is the start of one that may be read.
type file struct {
	folder folder
	path   string // as it was named
	place  jail.Place
	text   string
	cut    bool // there is more than maxRead
	// own says that the user wrote it, so that it may import from anywhere.
	own bool
}

// open reads a file if the gate lets it. The importer is nil for one that was found by its name.
func (r *reader) open(s *scope, dir folder, path string, importer *file) (*file, error) {
	s.files++
	if s.files > maxFiles {
		return nil, errTooMany
	}
	place, err := r.admit(dir, path, importer)
	if err != nil {
		return nil, err
	}
	f := &file{folder: dir, path: path, place: place}
	// A project's file stays the project's, though one of the user's imports it or links to it.
	inProject := subpath.Holds(setup.Reach(r.Jail.Folders().Roots[0], r.Jail.Home()), place.Name)
	f.own = dir.own() && (importer == nil || importer.own) && !inProject
	text, err := readStart(place)
	if err != nil {
		return nil, err
	}
	f.cut = len(text) > maxRead
	f.text = r.Clean(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
	return f, nil
}

// admit resolves a path, and refuses one that a model could not read unasked. Three kinds need no grant to be
// outside the workspace: what the user wrote, a file that is where its name says, and the rest of the repository.
func (r *reader) admit(dir folder, path string, importer *file) (jail.Place, error) {
	if dir.own() && (importer == nil || importer.own) {
		return r.admitOwn(path)
	}
	place, err := r.Jail.Resolve(path)
	switch {
	case err != nil:
		return place, err
	case place.Zone == permissions.Secret:
		return place, errSecret
	case importer == nil && (place.Zone == permissions.Workspace || place.Name == path):
		return place, nil
	}
	target := place.Path
	if target.Zone == permissions.Outside && r.inRepository(dir, place.Name) {
		target.Zone = permissions.Repository
	}
	policy := r.Jail.Anchor(r.Policy)
	policy.Unattended = false // which would word a question as a denial
	read := permissions.Action{Tool: "read_file", Risk: permissions.Read, Paths: []permissions.Path{target}}
	decision := permissions.Decide(policy, read)
	switch {
	case decision.Verdict == permissions.Allow:
		return place, nil
	case decision.Verdict == permissions.Ask && target.Zone == permissions.Outside:
		return place, fmt.Errorf(`it leads outside the repository; to have it read, allow "read:*(%s)"`, place.Name)
	}
	return place, errors.New(decision.Reason)
}

func (r *reader) inRepository(dir folder, path string) bool {
	home := r.Jail.Home()
	reach := setup.Reach(dir.dir, home)
	return !dir.own() && !subpath.Holds(reach, home) && subpath.Holds(reach, path)
}

// admitOwn opens the config folder, which is closed to a model. The secrets in it stay closed, by their own names.
func (r *reader) admitOwn(path string) (jail.Place, error) {
	folders := r.Jail.Folders()
	config, _ := jail.Canonical(r.ConfigDir) // one that is missing holds nothing
	holdsConfig := func(dir string) bool { return subpath.Holds(dir, config) }
	folders.Private = slices.DeleteFunc(slices.Clone(folders.Private), holdsConfig)
	rules := r.Policy
	if path == filepath.Join(r.ConfigDir, "AGENTS.md") { // it is written for tenon, whatever rules close its folder
		rules = permissions.Policy{}
	}
	own, err := jail.New(folders, rules)
	if err != nil {
		return jail.Place{}, err
	}
	place, err := own.Resolve(path)
	if err == nil && place.Zone == permissions.Secret {
		err = errSecret
	}
	return place, err
}

// readStart reads one byte more than maxRead, if there is that much.
func readStart(place jail.Place) (string, error) {
	if place.Folder {
		return "", errors.New("it is a folder")
	}
	f, _, err := place.Open()
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("it is a link to nothing; mend or remove it")
	}
	if err != nil {
		return "", err
	}
	defer f.Close()
	encoding, err := charset.Of(place.Name, "")
	if err != nil {
		return "", err
	}
	in, err := encoding.Stream(f)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(in, maxRead+1))
	return string(data), err
}
