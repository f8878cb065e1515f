package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	maxGitPaths = 1000
	listedFiles = 40
)

func (f gitFile) conflicted() bool {
	return strings.Contains(f.state, "U") || f.state == "AA" || f.state == "DD"
}

func (f gitFile) deleted() bool { return strings.Contains(f.state, "D") && !f.conflicted() }

func (f gitFile) verb() string {
	switch {
	case f.deleted():
		return "Delete"
	case strings.ContainsAny(f.state, "?A"):
		return "Add"
	}
	return "Update"
}

// gitChanges are the changed files at some paths, or with no paths those that are
// staged. Finding them is as harmless as any read: hooks and filters run only after the gate.
type gitChanges struct {
	gitQuery
	top, gitDir string
	files       []gitFile
}

func findChanges(ctx context.Context, w *tool.Workspace, names []string) (*gitChanges, error) {
	c := &gitChanges{gitQuery: gitQuery{repo: gitRepo{w: w}}}
	if err := c.resolvePaths(ctx, names); err != nil {
		return nil, err
	}
	if err := c.repo.open(ctx); err != nil {
		return nil, err
	}
	gitDir, err := c.repo.output(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	c.gitDir = strings.TrimSuffix(gitDir, "\n")
	c.top = c.repo.top()
	c.files, err = c.changedFiles(ctx)
	if err != nil {
		return nil, err
	}
	for i, path := range c.paths {
		if err := c.checkPath(ctx, path, names[i]); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// checkPath fails for a path that has no changes for a reason that the model would not expect.
// Name is the path as the model gave it.
func (c *gitChanges) checkPath(ctx context.Context, path, name string) error {
	fromTop := filepath.ToSlash(filepath.Join(c.repo.prefix, path))
	covers := func(f gitFile) bool { return f.name == fromTop || strings.HasPrefix(f.name, fromTop+"/") }
	if fromTop == "." || slices.ContainsFunc(c.files, covers) {
		return nil
	}
	if _, err := os.Lstat(filepath.Join(c.top, fromTop)); err != nil {
		return fmt.Errorf("%s is neither on disk nor known to git; "+
			"take the names from git's status, since patterns are not expanded", name)
	}
	dirty, _, _ := c.repo.submoduleWork(ctx, []string{"--", ":(literal)" + path})
	if slices.Contains(dirty, fromTop) {
		return fmt.Errorf("%s has uncommitted work in a submodule; give the paths of the files in it first", name)
	}
	if _, err := c.repo.output(ctx, "check-ignore", "--quiet", "--", "./"+path); err == nil {
		return fmt.Errorf("git ignores %s; leave it out, or change .gitignore", name)
	}
	return nil
}

// resolvePaths sets c.paths, and picks the repository by the first name.
// A link or a submodule stands for itself, as it does to git.
func (c *gitChanges) resolvePaths(ctx context.Context, names []string) (err error) {
	j := c.repo.w.Jail
	if len(names) > maxGitPaths {
		return fmt.Errorf("paths has more than %d names; name their folders", maxGitPaths)
	}
	c.repo.dir, err = j.Resolve(".")
	if err != nil {
		return err
	}
	for i, name := range names {
		place, err := j.Resolve(name)
		full := place.Name
		if err == nil && (place.Link || place.Zone == permissions.Secret) {
			place, err = j.Resolve(filepath.Dir(filepath.Clean(name)))
			full = filepath.Join(place.Name, filepath.Base(name))
		}
		switch {
		case err != nil:
			return err
		case name == "":
			return errors.New(`a path is empty; name a file, or "." for all that changed`)
		case place.Zone == permissions.Outside || place.Zone == permissions.Library:
			return fmt.Errorf("%s is outside the workspace; give paths in it", name)
		}
		dir := repoFolder(j, place)
		if dir.Name == full {
			dir = c.superproject(ctx, dir)
		}
		if i == 0 {
			c.repo.dir = dir
		} else if dir.Name != c.repo.dir.Name {
			return fmt.Errorf("%s is not in the same repository as %s; make a call for each", name, names[0])
		}
		rel, _ := filepath.Rel(dir.Name, full) // both are absolute
		c.paths = append(c.paths, filepath.ToSlash(rel))
	}
	return nil
}

// superproject is the workspace's repository that has the one at top as a submodule, or else top itself.
func (c *gitChanges) superproject(ctx context.Context, top jail.Place) jail.Place {
	j := c.repo.w.Jail
	parent, err := j.Resolve(filepath.Dir(top.Name))
	if err != nil || parent.Zone != permissions.Workspace {
		return top
	}
	outer := gitRepo{w: c.repo.w, dir: repoFolder(j, parent)}
	if outer.open(ctx) != nil {
		return top
	}
	rel, _ := filepath.Rel(outer.dir.Name, top.Name) // both are absolute
	entry, _, _ := outer.run(ctx, 100, "ls-files", "--stage", "--", ":(literal)"+filepath.ToSlash(rel))
	if strings.HasPrefix(entry, gitlinkMode) {
		return outer.dir
	}
	return top
}

// changedFiles asks git for the changes at c.paths, or with no paths for those that are staged.
func (c *gitChanges) changedFiles(ctx context.Context) (files []gitFile, err error) {
	args := []string{"status", "--porcelain", "-z", "--no-renames", skipSubmodules, "--untracked-files=no"}
	if len(c.paths) > 0 {
		args = append(args, "--untracked-files=all")
		args = append(args, c.pathspec()...)
	}
	out, err := c.repo.output(ctx, args...)
	indexOf := map[string]int{}
	for line := range strings.SplitSeq(out, "\x00") {
		// A name that ends in a slash is another repository.
		if len(line) <= 3 || strings.HasSuffix(line, "/") || len(c.paths) == 0 && line[0] == ' ' {
			continue
		}
		file := gitFile{state: line[:2], name: line[3:]}
		if i, twice := indexOf[file.name]; twice { // taken out of the index, and still on disk
			files[i].state = " M"
			continue
		}
		indexOf[file.name] = len(files)
		files = append(files, file)
	}
	return files, err
}

// checkUnchanged fails unless the files are those that the gate saw.
func (c *gitChanges) checkUnchanged(ctx context.Context) error {
	now, err := c.changedFiles(ctx)
	if err == nil && !slices.Equal(now, c.files) {
		return errors.New("the set of changed files is not what it was before this call waited, " +
			"so nothing was done; look at git's status and call again")
	}
	return err
}

// gateAction lists the files that need their own approval: secret ones, and those outside the folder.
// They are marked as only read, so that a mode which allows edits does not allow the call.
func (c *gitChanges) gateAction() permissions.Action {
	dir := c.repo.dir.Path
	dir.OnlyRead = true
	paths := []permissions.Path{dir}
	for _, f := range c.files {
		path := permissions.Path{Name: filepath.Join(c.top, f.name), Zone: permissions.Outside, OnlyRead: true}
		if c.repo.w.Jail.IsSecret(path.Name) && !f.deleted() {
			path.Zone = permissions.Secret
		} else if strings.HasPrefix(f.name, c.repo.prefix) {
			continue
		}
		paths = append(paths, path)
	}
	return permissions.Action{Paths: paths}
}

// list has a line for each of the first files, such as "Add a.txt".
func (c *gitChanges) list() string {
	var lines strings.Builder
	for _, f := range c.files[:min(len(c.files), listedFiles)] {
		fmt.Fprintln(&lines, f.verb(), c.short(f))
	}
	return lines.String() + leftOut(max(len(c.files)-listedFiles, 0), "files", "git's status has them")
}

// short is a file's name from the folder of the call, on one line.
func (c *gitChanges) short(f gitFile) string {
	rel, _ := filepath.Rel(c.repo.dir.Name, filepath.Join(c.top, f.name)) // both are absolute
	return strings.ReplaceAll(text.Valid(filepath.ToSlash(rel)), "\n", `\n`)
}

// subject names the one file, or counts them.
func (c *gitChanges) subject() string {
	if len(c.files) == 1 {
		return c.short(c.files[0])
	}
	return fmt.Sprint(len(c.files), " files")
}

// title is the verb and the subject as Markdown, in which a file's name is code.
func (c *gitChanges) title(verb string) string {
	if len(c.files) == 1 {
		return verb + " " + markdown.Code(c.subject())
	}
	return verb + " " + c.subject()
}
