package foreign

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/fake"
)

func TestRulesAreTranslatedOnceUntilTheirFileChangesOrMoves(t *testing.T) {
	const name = ".claude/settings.local.json"
	dir := folderWith(t, map[string]string{".git/HEAD": "", name: `{"permissions": {"allow": ["Bash(make)"]}}`})
	path := filepath.Join(dir, name)
	fake.Equal(t, "ageing it", os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)), nil)
	var cache Cache
	read := func() Setup { return cache.Read(dir, "", map[string]string{}) }
	if &read().Rules[0] != &read().Rules[0] { //nolint:staticcheck // each read may make its own
		t.Error("the rules were translated again")
	}

	moved := filepath.Join(dir, "moved.json")
	fake.Equal(t, "moving it", os.Rename(path, moved), nil)
	if err := os.Symlink(moved, path); err != nil {
		t.Skip("there are no links here: ", err)
	}
	fake.Equal(t, "the files that links lead to", len(read().Linked), 1)
	fake.Equal(t, "emptying it", os.WriteFile(path, []byte("{}"), 0o600), nil)
	fake.Equal(t, "the files with rules", len(read().Rules), 0)
}
