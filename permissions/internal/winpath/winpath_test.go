package winpath

import "testing"

func TestEachSpellingOfADriveIsFound(t *testing.T) {
	for path, want := range map[string]string{
		"/c/Users/x": "C:/ Users/x", "/d": "D:/ ", "c:/a": "C:/ a", "//?/c:/a": "C:/ a",
		"/cc/a": " /cc/a", "c:a": " c:a", "//c/a": " //c/a", "//./c:/a": " //./c:/a", "a/c/b": " a/c/b",
	} {
		if root, rest, found := CutDrive(path); root+" "+rest != want || found != (root != "") {
			t.Errorf("%s is cut into %q and %q, want %q", path, root, rest, want)
		}
	}
}

func TestAPlainPathHasNoStreamAndNoTrailingDots(t *testing.T) {
	for path, want := range map[string]string{
		".env.": ".env", ".env . .": ".env", "a /b": "a/b", ".env::$DATA": ".env", ".git::$INDEX_ALLOCATION/hooks./a": ".git/hooks/a",
		"../a/./b.c": "../a/./b.c",
	} {
		if got, known := Plain(path); got != want || !known {
			t.Errorf("%q is %q, want %q", path, got, want)
		}
	}
	if got, known := Plain("a/.. /b"); known {
		t.Errorf("a name of dots and a space is taken for %q", got)
	}
}

func TestReservedNamesAreDevices(t *testing.T) {
	for name, want := range map[string]bool{
		"NUL": true, "con": true, "Com1": true, "lpt².txt": true, "CONIN$": true, "nul .tar.gz": true,
		"null": false, "console.log": false, "com10": false, "a.nul": false,
	} {
		if IsDevice(name) != want {
			t.Errorf("that %q is a device is not %t", name, want)
		}
	}
}

func TestABackslashInAGlobSeparatesFoldersUnlessItIsPlainlyAnEscape(t *testing.T) {
	for glob, want := range map[string]string{
		`src\*.txt`: "src/*.txt", `app\[id]\*.{ts,tsx}`: "app/[id]/*.{ts,tsx}", `src\a/*.go`: "src/a/*.go",
		`app/\[id]/*`: `app/\[id]/*`, `\[id\].txt`: `\[id\].txt`, `c:\a\**`: "C:/a/**", "/c/a/**": "C:/a/**",
		`\\host\share\**`: "//host/share/**", "/**": "/**",
	} {
		if got := Glob(glob); got != want {
			t.Errorf("%s is %s, want %s", glob, got, want)
		}
	}
}
