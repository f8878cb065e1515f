package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/internal/fake"
)

// pages reads the Markdown files that are the project's own, by path: the manual, and the notes beside the code.
func pages(t *testing.T) map[string]string {
	found := map[string]string{}
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		if entry.IsDir() && (name == "node_modules" || name == "testdata" || name != ".." && name[0] == '.') {
			return fs.SkipDir
		}
		if filepath.Ext(name) != ".md" {
			return nil
		}
		text, err := os.ReadFile(path)
		found[filepath.ToSlash(path)] = string(text)
		return err
	})
	fake.Equal(t, "the error", err, nil)
	return found
}

func matches(pattern, text string) (found []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return found
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	all := pages(t)
	for path, text := range all {
		for _, link := range matches(`\]\(([^):]+)\)`, regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(text, "")) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.ToSlash(filepath.Join(filepath.Dir(path), file))
			if file == "" {
				target = path
			}
			headings := strings.ToLower(strings.Join(matches(`(?m)^#+ (.*)`, all[target]), "\n"))
			anchors := strings.Split(
				strings.ReplaceAll(regexp.MustCompile(`[^\w\n -]`).ReplaceAllString(headings, ""), " ", "-"),
				"\n",
			)
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors, anchor) {
				t.Errorf("%s: %s leads nowhere", path, link)
			}
		}
	}
}

func TestTheDocsAndTheHelpHaveTheSameCommandsAndFlags(t *testing.T) {
	all, helps := pages(t), helps(world(t))
	var manual string
	for path, text := range all {
		if strings.HasPrefix(path, "../../docs/") {
			manual += text
		}
		for _, line := range matches("(?m)(?:^|`|\\| )tenon ([a-z][^`\n|;&]*)", strings.Join(matches("(?s)(```sh.*?```|`tenon [^`]*`)", text), "\n")) {
			words, name := strings.Fields(regexp.MustCompile(`".*?"|'.*?'|#.*`).ReplaceAllString(line, "")), ""
			for len(words) > 0 && helps[strings.TrimSpace(name+" "+words[0])] != "" {
				name, words = strings.TrimSpace(name+" "+words[0]), words[1:]
			}
			if name == "" && words[0] != "completion" && words[0] != "help" {
				t.Errorf("%s: there is no command %q", path, line)
			}
			for _, flag := range matches(`(--[a-z-]+)`, strings.Join(words, " ")) {
				if !strings.Contains(helps[name], flag) {
					t.Errorf("%s: %q has no flag %s", path, name, flag)
				}
			}
		}
	}
	for name, help := range helps {
		words := strings.Fields("tenon " + name)
		if last := words[len(words)-1]; !strings.Contains(manual, "tenon "+name) && !strings.Contains(manual, "`"+last) {
			t.Errorf("no page has the command %q", name)
		}
		for _, flag := range matches(`(?m)^ +(?:-\w, )?(--[a-z-]+)`, help) {
			if !strings.Contains(manual, flag) {
				t.Errorf("no page has %s, a flag of %q", flag, name)
			}
		}
	}
	for _, c := range core.Commands() {
		fake.Has(t, all["../../docs/terminal.md"], "`/"+c.Name)
	}
}
