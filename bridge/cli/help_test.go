package cli_test

import (
	"maps"
	"os"
	"path/filepath"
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
	all := helps(w)
	fake.Equal(t, "that the help lists commands", len(all) > 10, true)
	for name, help := range all {
		if strings.Contains(help, "[command] --help") {
			continue
		}
		if !strings.Contains(help, "Examples:") {
			t.Errorf("the help of %q has no example", name)
		}
		if !strings.Contains(scripts.String(), "tenon "+name) {
			t.Errorf("no script runs %q", name)
		}
	}
}

// helps is the help of each command, by its words after "tenon".
func helps(w *fake.World, path ...string) map[string]string {
	help := w.Run("", append(path, "--help")...).Stdout
	all := map[string]string{strings.Join(path, " "): help}
	_, usage, _ := strings.Cut(help, "Usage:")
	for _, sub := range matches(`(?m)^  ([a-z]+)  *[A-Z]`, usage) {
		if !slices.Contains([]string{"help", "completion", "tenon"}, sub) {
			maps.Copy(all, helps(w, append(slices.Clone(path), sub)...))
		}
	}
	return all
}
