package builtin_test

import (
	"os"
	"testing"

	"github.com/tenon/tenon/internal/fake"
)

// Only where the file system ignores case, as on Windows and macOS, is the new name taken already.
func TestAMoveMayChangeOnlyTheCaseOfAName(t *testing.T) {
	d := newDesk(t)
	d.put("src/readme.md", "text\n")
	fake.Has(t, d.does("move_file", fields{"from": "src/readme.md", "to": "src/README.md"}), "to src/README.md")
	entries, err := os.ReadDir(d.path("src"))
	d.check(err)
	if len(entries) != 1 || entries[0].Name() != "README.md" {
		t.Errorf("the folder holds %v", entries)
	}
	d.holds("src/README.md", "text\n")
	d.refuses("move_file", fields{"from": "src/README.md", "to": "src/README.md"}, "exists")
}
