package builtin

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/permissions/jail"
)

// maxSearchedBlob is the size of the largest version of a file that holdsSecret searches. A larger one is secret.
const maxSearchedBlob = 8 << 20

// holdsSecret is for the git tool, which knows the very versions that it would show. It reports whether one of them
// has what would make a file of this name secret. One that cannot be read counts as if it had.
func (r *gitRepo) holdsSecret(ctx context.Context, name string, blobs ...string) bool {
	pattern := jail.SecretContent(name)
	if pattern == "" {
		return false
	}
	secretLine := regexp.MustCompile(`(?i)` + pattern)
	return slices.ContainsFunc(blobs, func(blob string) bool {
		content, cut, err := r.run(ctx, maxSearchedBlob, "cat-file", "blob", blob)
		if err != nil || cut {
			return true
		}
		if doc, err := text.Decode([]byte(content)); err == nil { // it may be UTF-16
			content = doc.Text
		}
		return secretLine.MatchString(content)
	})
}

// contentSearch is a search of one repository's history for the lines that would make a file secret.
type contentSearch struct {
	dir     string // in the repository; the files are named from it
	pattern string // from jail.SecretContent
}

// addSecretContent settles the files whose names leave it open, such as a server.pem that may hold a key. The masker
// knows only the keys on the disk, and would pass a line that a pipe cuts from an old one. So a file counts as
// secret if any version of it was.
func (e *exposure) addSecretContent(ctx context.Context) error {
	for search, names := range e.undecided {
		repo, err := openRepo(ctx, e.w, search.dir)
		if errors.Is(err, errNoWorkTree) {
			continue // it is git's own data, for which addCall has added the files of each working tree
		}
		if err != nil {
			return err
		}
		args := []string{"log", "--all", "--reflog", "--full-history", "-m", "--format=", "--text"}
		args = slices.Concat(args, rawChanges, []string{"--regexp-ignore-case", "-G" + search.pattern, "--"})
		for _, name := range slices.Sorted(maps.Keys(names)) {
			args = append(args, ":(literal)"+name)
		}
		markSecret := func(c gitChange) { e.secret[filepath.Join(repo.top(), c.name)] = true }
		if err := repo.eachChange(ctx, "", markSecret, args...); err != nil {
			return err
		}
	}
	return nil
}

// addUndecided leaves a file for addSecretContent.
func (e *exposure) addUndecided(search contentSearch, name string) {
	if e.undecided == nil {
		e.undecided = map[contentSearch]map[string]bool{}
	}
	if e.undecided[search] == nil {
		e.undecided[search] = map[string]bool{}
	}
	e.undecided[search][name] = true
}
