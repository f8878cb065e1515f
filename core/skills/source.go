package skills

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/awake"
	"github.com/tenon/tenon/internal/child"
)

const cloneTimeout = 10 * time.Minute

var (
	ownerAndRepo = regexp.MustCompile(`^(\w[\w-]*/\w[\w.-]*?)(?:\.git)?(?:/(.*))?$`)
	gitHubPage   = regexp.MustCompile(`^https://github\.com/([^/]+/[^/]+)/(?:tree|blob)/([^/]+)(?:/(.*))?$`)
	gitURL       = regexp.MustCompile(`^((https?|ssh|git|file)://|\w[\w.-]*@[\w.-]+:)`)
)

// obtain makes a source a folder, by a clone under scratch if need be. Below is the part of it that is meant.
func obtain(ctx context.Context, source, scratch string, environ func() []string) (top, below string, err error) {
	if info, err := os.Stat(source); err == nil {
		if !info.IsDir() {
			if !strings.EqualFold(info.Name(), "SKILL.md") {
				return "", "", fmt.Errorf("%s is a file; give a skill's folder, and unpack an archive first", source)
			}
			source = filepath.Dir(source)
		}
		top, err = filepath.Abs(source)
		return top, "", err
	}
	url, branch := source, ""
	if m := gitHubPage.FindStringSubmatch(source); m != nil {
		url = "https://github.com/" + m[1] + ".git"
		branch = m[2]
		below = strings.TrimSuffix(m[3], "SKILL.md")
	} else if m := ownerAndRepo.FindStringSubmatch(source); m != nil {
		url = "https://github.com/" + m[1] + ".git"
		below = m[2]
	} else if !gitURL.MatchString(source) {
		return "", "", fmt.Errorf("%.200q is no folder, no OWNER/REPO and no git URL; check it", source)
	}
	// A skill at the top that gives no name has the repository's.
	top = filepath.Join(scratch, slug(strings.TrimSuffix(path.Base(url), ".git")))
	return top, below, clone(ctx, url, branch, top, environ)
}

// clone runs no hook and no filter, the user's own included, and fetches no submodule.
func clone(ctx context.Context, url, branch, dir string, environ func() []string) error {
	ctx, cancel := awake.WithTimeoutCause(ctx, cloneTimeout, fmt.Errorf("it took over %s", cloneTimeout))
	defer cancel()
	env := child.GitEnv(environ())
	argv := []string{"git", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false"}
	for _, event := range []string{"post-index-change", "reference-transaction"} { // for hooks that the config defines
		argv = append(argv, "-c", "hook."+event+".enabled=false")
	}
	git := func(args ...string) error {
		var out bytes.Buffer
		p, err := child.Start(child.Spec{
			Argv: slices.Concat(argv, args),
			Env:  append(env, "GIT_TERMINAL_PROMPT=0"), Stdout: &out, Stderr: &out,
		})
		if err != nil {
			return err
		}
		if code, err := p.Wait(ctx); err != nil || code == 0 {
			return err
		}
		return errors.New(shorten(out.String(), 400))
	}
	args := []string{"clone", "--quiet", "--depth=1", "--no-checkout", "--template="}
	if branch != "" {
		args = append(args, "--branch="+branch)
	}
	if err := git(append(args, "--", url, dir)...); err != nil {
		return fmt.Errorf("git could not clone the source (%w); "+
			"check its address and your access, or clone it yourself and give the folder", err)
	}
	info := filepath.Join(dir, ".git", "info")
	if err := os.MkdirAll(info, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(info, "attributes"), []byte("* -filter -text\n"), 0o600); err != nil {
		return err
	}
	return git("-C", dir, "reset", "--quiet", "--hard", "--no-recurse-submodules")
}
