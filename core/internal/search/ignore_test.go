//go:build unix

package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

func (t *tree) git(dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir = t.path(dir)
	cmd.Env = append([]string{"HOME=" + t.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, t.environ...)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v", args, err)
	}
	return string(out)
}

func newRepository(t *testing.T, files contents) *tree {
	t.Helper()
	t.Parallel()
	tr := newTree(t, nil)
	tr.git(".", "init", "--template=")
	tr.write(files)
	return tr
}

// gitFiles is what git would add in dir, and in the repositories inside it.
func (t *tree) gitFiles(dir string) (names []string) {
	t.Helper()
	for name := range strings.SplitSeq(t.git(dir, "ls-files", "-zco", "--exclude-standard"), "\x00") {
		if strings.HasSuffix(name, "/") {
			for _, inner := range t.gitFiles(path.Join(dir, name)) {
				names = append(names, name+inner)
			}
		} else if name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (t *tree) agreesWithGit(starts ...string) {
	t.Helper()
	for _, start := range starts {
		t.same("files in "+start, t.files(start, ""), t.gitFiles(start)...)
	}
}

func TestIgnorePatterns(t *testing.T) {
	for _, c := range [][2]string{
		{"*.o\n!keep.o", "a.o|keep.o|d/keep.o|d/b.o|.o|e.o/f"},
		{"!keep.o\n*.o", "keep.o"},
		{"/a\nb/c\n/d/", "a|x/a|b/c|x/b/c|d/f|x/d/f"},
		{"out/", "out/a|x/out/a|y/out"},
		{"d/\n!d/keep", "d/keep|d/b"},
		{"d/*\n!d/keep", "d/keep|d/b|d/e/keep"},
		{"*\n!*/\n!*.c", "a.c|a.h|d/b.c|d/b.h"},
		{"d/**\n!d/keep", "d/keep|d/e/f|x/d/f"},
		{"d/**", "d"},
		{"d/**/", "d/f|d/e/f"},
		{"**/a/b\nc/**/d", "a/b|x/y/a/b|c/d|c/x/y/d|c/xd"},
		{"a/***/b\n/x**y", "a/b|a/c/d/b|xy|x1y|x/y"},
		{"**/\n", "a|d/a"},
		{"/**/**/a", "a|d/a|b"},
		{"/a?b\n/c[!x]d\n/e*f", "a/b|a1b|c/d|c1d|e/f"},
		{"caf?\nth??", "café|cafe|thé|the"},
		{"\ufeffa\r\nb \r\n\r\nc", "a|b|c|d"},
		{"a  \nb\\ \n c\nd\t", "a|a  |b|b | c|c|d|d\t"},
		{"#a\n\\#b\n\\!c\nd#e", "#a|#b|!c|d#e"},
		{"\\*\n\\?x\ny\\", "*|a|?x|ax|y|y\\"},
		{"\\***", "*a|a"},
		{"{a,b}\n*.{c,d}", "a|{a,b}|x.c|x.{c,d}"},
		{"[a-c]1\n[!a-c]2\n[^a]3\n[c-a]4", "b1|d1|b2|d2|a3|b3|a4|b4|c4"},
		{"[]]1\n[!]]2\n[a-]3\n[-a]4\n[a\\]]5\n[[]6\n[a[]7", "]1|]2|a2|-3|-4|]5|[6|[7|a7"},
		{"[a-c-e]1\n[+-\\-]2\n[*]3\n[**]4", "d1|-1|e1|,2|*3|a3|*4"},
		{"[a\nb[\n[]\n[!]", "[a|a|b[|[]|[!]"},
		{"[[:digit:]]1\n[[:punct:]]2\n[![:alpha:]_]3\n[[:nope:]]4\n[[:graph:]]5", "11|a1|+2|a2|a3|_3|13|n4|~5| 5"},
		{"[:alpha:]\n[[:a]1", "a|b|:|[1|:1"},
		{"a[/b]c", "abc|a/c|d/abc"},
		{"a//b\n/\n!\n./c\nd/../e", "a/b|c|e|d/f"},
		{strings.Repeat("*a", 20), strings.Repeat("a", 20) + "|" + strings.Repeat("a", 19)},
	} {
		t.Run(fmt.Sprintf("%.20q", c[0]), func(t *testing.T) {
			tr := newRepository(t, contents{".gitignore": c[0]})
			tr.touch(c[1])
			tr.agreesWithGit(".")
		})
	}
}

func TestIgnoreSources(t *testing.T) {
	const core = "[core]\n\texcludesFile = "
	for name, files := range map[string]contents{
		"nested":          {".gitignore": "*.a\nd/e/x.b", "d/.gitignore": "!x.a\n/x.b", "d/e/.gitignore": "x.c"},
		"exclude":         {".git/info/exclude": "*.a\n/d/x.b", "d/.gitignore": "!x.a"},
		"default global":  {"~/.config/git/ignore": "*.a\n*.b\n/d/x.c", ".git/info/exclude": "!*.b"},
		"named global":    {"~/.gitconfig": core + "~/mine", "~/mine": "*.a", "~/.config/git/ignore": "*.b"},
		"last setting":    {"~/.gitconfig": core + "~/one\n" + core + "~/two", "~/one": "*.a", "~/two": "*.b"},
		"other section":   {"~/.gitconfig": "[other]\nexcludesfile = ~/one\n[core \"x\"]\nexcludesfile = ~/one", "~/one": "*.a"},
		"quoted":          {"~/.gitconfig": "[Core] excludesfile = \"~/a #1\" ; why\r\n", "~/a #1": "*.a"},
		"emptied":         {"~/.gitconfig": core + "\n", "~/.config/git/ignore": "*.a"},
		"included":        {"~/.gitconfig": "[include]\npath = more", "~/more": core + "~/mine", "~/mine": "*.a"},
		"included if":     {"~/.gitconfig": "[includeIf \"gitdir:**\"]\npath = more", "~/more": core + "~/mine", "~/mine": "*.a"},
		"of the worktree": {".git/config": "[core]\nrepositoryFormatVersion = 1\n[extensions]\nworktreeConfig", ".git/config.worktree": core + "ours", "ours": "*.b"},
		"repository wins": {"~/.gitconfig": core + "~/mine", "~/mine": "*.a", ".git/config": core + "ours", "ours": "*.b"},
		"ignore case":     {".git/config": "[core]\nignorecase", ".gitignore": "*.A\n/D/X.[B-B]\ny.c", "d/Y.C": ""},
		"no repository":   {".gitignore": "*.a", "d/.git/junk": ""},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newRepository(t, files)
			tr.touch("x.a|x.b|x.c|d/x.a|d/x.b|d/x.c|d/e/x.a|d/e/x.b|d/e/x.c")
			tr.agreesWithGit(".", "d", "d/e")
		})
	}
}

func TestIgnoreFollowsTheEnvironment(t *testing.T) {
	tr := newRepository(t, contents{
		"~/xdg/git/ignore": "a", "~/.config/git/ignore": "b", "~/other": "[core]\nexcludesfile=~/list", "~/list": "c",
	})
	tr.touch("a|b|c")
	for _, variable := range []string{"XDG_CONFIG_HOME=" + tr.path("~/xdg"), "GIT_CONFIG_GLOBAL=" + tr.path("~/other")} {
		tr.environ = []string{variable}
		tr.agreesWithGit(".")
	}
}

func TestIgnoreInNestedRepositories(t *testing.T) {
	tr := newRepository(t, contents{".gitignore": "*.a\ngone", ".git/info/exclude": "*.b", "~/.config/git/ignore": "*.c"})
	tr.git(".", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-m", "start")
	tr.git(".", "worktree", "add", "linked")
	tr.git(".", "init", "--template=", "inner")
	tr.git(".", "init", "--template=", "gone")
	tr.write(contents{"inner/.git/info/exclude": "/d/x.d"})
	for _, dir := range []string{"", "inner/", "inner/d/", "linked/", "gone/"} {
		tr.touch(strings.ReplaceAll("@x.a|@x.b|@x.c|@x.d", "@", dir))
	}
	tr.agreesWithGit(".", "inner", "inner/d", "linked", "gone")
}

func TestIgnoreFileThatIsALink(t *testing.T) {
	tr := newRepository(t, contents{"list": "a", "a": "", "d/a": ""})
	tr.must(os.Symlink("list", tr.path(".gitignore")))
	tr.same("from the top", tr.files(".", "a"), "a", "d/a")
	tr.same("from below", tr.files("d", "a"), "a")
}

func TestIgnoredFolderAskedForByName(t *testing.T) {
	tr := newRepository(t, contents{".gitignore": "deps/\n*.js", "deps/lib/a.js": ""})
	tr.same("files", tr.files("deps/lib", ""), "a.js")
}

func TestIgnoreWithNoRepository(t *testing.T) {
	tr := newTree(t, contents{".gitignore": "*.o", "d/a.o": "", "d/a.c": ""})
	tr.same("from the top", tr.files(".", "a.*"), "d/a.c")
	tr.same("from below", tr.files("d", "a.*"), "a.c")
}

func TestIgnoreRandomTrees(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			pick := func(from ...string) string { return from[r.IntN(len(from))] }
			dir := func() (dir string) {
				for range r.IntN(4) {
					dir += pick("a/", "b/", "ab/")
				}
				return dir
			}
			files := contents{}
			for range 30 {
				files[dir()+pick("x", "y", "a.c", "b.c", "ab.h", "ba")] = ""
			}
			for range 14 {
				var elements []string
				for range 1 + r.IntN(3) {
					elements = append(
						elements,
						pick("a", "b", "ab", "x", "*", "**", "?", "*.c", "a*", "*b*", "[ab]", "[!a]*", "?.[c-h]"),
					)
				}
				name := pick(
					dir()+".gitignore",
					dir()+".gitignore",
					".gitignore",
					".git/info/exclude",
					"~/.config/git/ignore",
				)
				files[name] += pick(
					"",
					"",
					"!",
				) + pick(
					"",
					"",
					"/",
				) + strings.Join(
					elements,
					"/",
				) + pick(
					"",
					"",
					"/",
				) + pick(
					"\n",
					"\r\n",
					" \n",
				)
			}
			tr := newRepository(t, files)
			tr.agreesWithGit(".")
			if seen := tr.gitFiles("."); len(seen) > 0 {
				tr.agreesWithGit(path.Dir(pick(seen...)))
			}
		})
	}
}
