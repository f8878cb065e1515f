package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/fake"
)

func TestEveryCommandHasExamplesAndAScript(t *testing.T) {
	w := world(t)
	files, _ := filepath.Glob("testdata/script/*.txtar")
	var scripts strings.Builder
	for _, file := range files {
		text, _ := os.ReadFile(file)
		scripts.Write(text)
	}
	listed := regexp.MustCompile(`(?m)^  ([a-z]+)  *[A-Z]`)
	var walk func(path ...string) int
	walk = func(path ...string) (commands int) {
		help := w.Run("", append(path, "--help")...).Stdout
		_, usage, _ := strings.Cut(help, "Usage:")
		below := listed.FindAllStringSubmatch(usage, -1)
		if name := strings.Join(path, " "); len(below) == 0 {
			if !strings.Contains(help, "Examples:") {
				t.Errorf("the help of %q has no example", name)
			}
			if !strings.Contains(scripts.String(), "tenon "+name) {
				t.Errorf("no script runs %q", name)
			}
			return 1
		}
		for _, sub := range below {
			if !slices.Contains([]string{"help", "completion", "tenon"}, sub[1]) {
				commands += walk(append(slices.Clone(path), sub[1])...)
			}
		}
		return commands
	}
	fake.Equal(t, "that the help lists commands", walk() > 10, true)
}
