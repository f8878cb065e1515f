package stamp

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

func TestAFileIsReadAgainOnlyIfItMayHaveChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	var cache Cache[string]
	expect := func(when, want string, wantReads int) {
		t.Helper()
		reads := 0
		read := func() (string, bool) {
			reads++
			content, _ := os.ReadFile(path)
			return string(content), true
		}
		for range 3 {
			if got := cache.Get("", []string{path}, read); got != want {
				t.Errorf("%s it holds %q, want %q", when, got, want)
			}
		}
		if reads != wantReads {
			t.Errorf("%s it was read %d times, want %d", when, reads, wantReads)
		}
	}
	write := func(content string, age time.Duration) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	expect("before it is there", "", 1)
	write("one", time.Hour)
	expect("once it is there", "one", 1)
	write("two", time.Minute)
	expect("after a change", "two", 1)
	write("six", -time.Second)
	expect("while another change could get the same time", "six", 3)
}

func TestAReadThatFailedIsNotKept(t *testing.T) {
	var cache Cache[string]
	cache.Get("", nil, func() (string, bool) { return "", false })
	if got := cache.Get("", nil, func() (string, bool) { return "whole", true }); got != "whole" {
		t.Errorf("it holds %q", got)
	}
}

func TestACacheDoesNotGrowWithItsKeys(t *testing.T) {
	var cache Cache[int]
	for n := range 3 * maxKeys {
		cache.Get(strconv.Itoa(n), nil, func() (int, bool) { return n, true })
	}
	if len(cache.byKey) > maxKeys {
		t.Errorf("it holds %d values", len(cache.byKey))
	}
}
