package limits

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var capped = flag.Bool("capped", false, "run the tests that tests.txt names")

const root = "../.."

// capping gives a test, and each program that it starts, 4 GiB of address space.
const capping = `sh -c 'ulimit -v 4194304 && exec "$0" "$@"'`

var testFunc = regexp.MustCompile(`(?m)^func (Test\w+)`)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// declared maps the name of each test to the folders that have a test of that name.
func declared(t *testing.T) map[string][]string {
	dirs := map[string][]string{}
	for _, top := range []string{"bridge", "core", "internal", "permissions", "protocol"} {
		err := fs.WalkDir(os.DirFS(root), top, func(path string, _ fs.DirEntry, err error) error {
			if filepath.Base(path) == "node_modules" {
				return fs.SkipDir
			}
			if err != nil || !strings.HasSuffix(path, "_test.go") {
				return err
			}
			for _, found := range testFunc.FindAllStringSubmatch(read(t, path), -1) {
				dirs[found[1]] = append(dirs[found[1]], filepath.Dir(path))
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return dirs
}

// documented returns the first cell of each row of a page's tables.
func documented(t *testing.T, path string) []string {
	var limits []string
	for line := range strings.Lines(read(t, path)) {
		row := strings.TrimSpace(line)
		if !strings.HasPrefix(row, "|") || row == "| Of | Limit |" || row == "|---|---|" {
			continue
		}
		cells := strings.Split(strings.Trim(row, "|"), "|")
		if len(cells) != 2 {
			t.Fatalf("%s: %q is no row of two cells", path, row)
		}
		limits = append(limits, strings.TrimSpace(cells[0]))
	}
	if len(limits) == 0 {
		t.Fatalf("%s has no table", path)
	}
	return limits
}

// indexed maps each limit in tests.txt to the names of its tests.
func indexed(t *testing.T) map[string][]string {
	index := map[string][]string{}
	for line := range strings.Lines(read(t, "bench/limits/tests.txt")) {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		limit, names, _ := strings.Cut(line, "|")
		limit = strings.TrimSpace(limit)
		index[limit] = append(index[limit], strings.Fields(names)...)
	}
	return index
}

func TestEachLimitHasItsTest(t *testing.T) {
	dirs := declared(t)
	index := indexed(t)
	seen := map[string]bool{}
	testsByDir := map[string][]string{}
	for _, limit := range slices.Concat(documented(t, "docs/limits.md"), documented(t, "bench/limits/README.md")) {
		if seen[limit] {
			t.Errorf("two rows begin with %q; reword one, so that each has tests of its own", limit)
		}
		seen[limit] = true
		if len(index[limit]) == 0 {
			t.Errorf("the limit %q has no test; name one in bench/limits/tests.txt", limit)
		}
		for _, name := range index[limit] {
			if dirs[name] == nil {
				t.Errorf("there is no %s for the limit %q", name, limit)
			}
			for _, dir := range dirs[name] {
				testsByDir[dir] = append(testsByDir[dir], name)
			}
		}
	}
	for limit := range index {
		if !seen[limit] {
			t.Errorf("bench/limits/tests.txt has %q, but no row begins with that", limit)
		}
	}
	if !*capped {
		return
	}
	for _, dir := range slices.Sorted(maps.Keys(testsByDir)) {
		t.Run(dir, func(t *testing.T) { runCapped(t, dir, testsByDir[dir]) })
	}
}

// runCapped runs tests of one folder under the caps on memory and time, and fails unless each one ran and passed.
func runCapped(t *testing.T, dir string, names []string) {
	cmd := exec.Command("go", "test", "-tags=soak", "-count=1", "-v", "-vet=off", "-timeout=10m",
		"-exec", capping, "-run", "^("+strings.Join(names, "|")+")$")
	cmd.Dir = filepath.Join(root, dir)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // C's allocator reserves much for each thread
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range names {
		if !strings.Contains(string(out), "--- PASS: "+name+" ") {
			t.Errorf("%s did not run", name)
		}
	}
}
