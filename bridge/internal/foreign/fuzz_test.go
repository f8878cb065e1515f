package foreign

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/fake"
)

// What the user is shown of a server names each variable that the server would get, and none of it can hide.
func FuzzServers(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "${userHome}/a", "args": ["${env:KEY}", 7, null], "env": {"B": "${B:-b}"}}}}`)
	f.Add(`{"servers": {"a": {"type": "http", "url": "https://a.test/${KEY}", "headers": {"X": "${input:k}\u001b[2K"},
		"oauth": {"clientId": "${ID}", "scopes": ["read"]}}}, // a comment
		"inputs": [{"id": "k", "password": true, "default": 1},]}`)
	f.Add(`{"mcpServers": {"a": {"command": "a", "cwd": "${$}{X}", "envFile": "${cwd}/${F}", "tools": ["t"]}, "b": null}}`)
	dir := f.TempDir()
	fake.Equal(f, "making a repository", os.Mkdir(filepath.Join(dir, ".git"), 0o700), nil)

	f.Fuzz(func(t *testing.T, content string) {
		var given []string
		scope := Scope{Home: "/home", Getenv: func(name string) string {
			given = append(given, name)
			return fmt.Sprintf("<%x>", name)
		}}
		fake.Equal(t, "a literal text, filled in", (&filler{Scope: scope}).fill(literal(content)), content)

		fake.Equal(t, "writing", os.WriteFile(filepath.Join(dir, claudeServers), []byte(content), 0o600), nil)
		for _, s := range Read(dir, "", map[string]string{}).Servers {
			if (s.Command == "") == (s.URL == "") || s.Digest == "" {
				t.Fatalf("the server is %+v", s)
			}
			lines := s.Describe(scope)
			shown := strings.Join(lines, " ")
			if strings.ContainsFunc(shown, func(r rune) bool { return r < ' ' || r > '~' }) {
				t.Errorf("some of %q could hide", lines)
			}
			given = nil
			(&filler{Scope: scope, server: s}).all()
			for _, name := range given {
				says := func(line string) bool { return strings.HasPrefix(line, "gives your variable "+name+" to ") }
				if !slices.ContainsFunc(lines, says) {
					t.Errorf("the server gets %s, and the user is told %q", name, lines)
				}
			}
		}
	})
}
