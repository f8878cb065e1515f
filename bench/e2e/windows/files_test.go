//go:build e2e && windows

package windows

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
	"golang.org/x/sys/windows"

	"github.com/tenon/tenon/internal/fake"
)

// secretSpellings lists the names by which Windows or its bash opens the workspace's .env, which is at path.
func secretSpellings(t *testing.T, path string) []string {
	short := make([]uint16, windows.MAX_PATH)
	_, err := windows.GetShortPathName(windows.StringToUTF16Ptr(path), &short[0], uint32(len(short)))
	must(t, err)
	return []string{
		".ENV", ".env.", ".env ", ".env::$DATA", path[:2] + ".env", path[2:], `\\?\` + path, `\\.\` + path,
		inBash(path), strings.ToLower(path), windows.UTF16ToString(short), filepath.Base(windows.UTF16ToString(short)),
		`\\localhost\` + path[:1] + "$" + path[2:],
	}
}

func TestNoSpellingReadsASecretUnasked(t *testing.T) {
	w := world(t)
	secret := w.Write(".env", "the content\n")
	w.Write("private/notes/a.txt", "the content\n")
	configure(w, `deny = ['read:*(private\notes\**)', 'read:*(`+inBash(w.Path("b.txt"))+`)']`)
	e := w.Edit(rejects)
	for _, name := range secretSpellings(t, secret) {
		result, asked := play(e, fake.Call("read_file", args{"path": name}))
		t.Logf("%s: asked %t: %s", name, asked, result)
		fake.Lacks(t, result, "the content", "does not exist")
	}
	fake.Has(t, call(e, "read_file", args{"path": `PRIVATE\Notes\a.txt`}), "denies it")
	fake.Has(t, call(e, "write_file", args{"path": "b.txt", "content": "1"}), "denies it")
	fake.Has(t, call(e, "write_file", args{"path": "nul", "content": "1"}), "device")
	fake.Has(t, call(e, "write_file", args{"path": "a.txt:hidden", "content": "1"}), "no colon")
}

func TestAJunctionIsFollowedToWhereItLeads(t *testing.T) {
	w := world(t)
	w.Write("../outside/a.txt", "the content\n")
	w.Write("store/a.txt", "a package\n")
	for name, target := range map[string]string{"out": `..\outside`, "in": "store"} {
		_ = exec.Command("cmd", "/c", "mklink", "/J", w.Path(name), w.Path(target)).Run() // judged by what it makes
		if _, err := os.Stat(w.Path(name + "/a.txt")); err != nil {
			t.Skip("no junction can be made here")
		}
	}
	configure(w, "allow = ['write:run_command']")
	e := w.Edit(rejects)
	fake.Has(t, call(e, "read_file", args{"path": "in/a.txt"}), "a package")
	fake.Lacks(t, call(e, "read_file", args{"path": "out/a.txt"}), "the content")
	fake.Lacks(t, call(e, "run_command", args{"command": "cat out/a.txt"}), "the content")
	fake.Equal(t, "the questions", len(e.Questions()), 2)
}

func TestSearchesAndMentionsTakeBackslashes(t *testing.T) {
	w := world(t)
	path := w.Write("src/é 1.txt", "needle one\r\n")
	w.Write("src/[id]/b.txt", "needle two\r\n")
	w.Write("other/c.txt", "needle three\r\n")
	e := w.Edit(rejects)
	for _, pattern := range []string{`src\*.txt`, w.Path(`src\*.txt`), inBash(w.Path(`src\*.txt`))} {
		fake.Equal(t, "the files for "+pattern, call(e, "glob", args{"pattern": pattern}), "src/é 1.txt\n")
		found := call(e, "grep", args{"pattern": "needle", "glob": pattern})
		fake.Has(t, found, "needle one")
		fake.Lacks(t, found, "two", "three")
	}
	fake.Has(t, call(e, "glob", args{"pattern": `src\[id]\*`}), "src/[id]/b.txt")
	fake.Has(t, call(e, "list_dir", args{"path": `SRC\`}), "é 1.txt")

	fake.Equal(t, "the questions", len(e.Questions()), 0)

	sent := func() string {
		messages, err := json.Marshal(w.Model.Last().Messages)
		must(t, err)
		return string(messages)
	}
	w.Edit(rejects).Prompt(w.Model.Script(fake.Say("ok")), args{"type": "resource_link", "name": "a", "uri": uri(path)})
	fake.Has(t, sent(), "needle one")
	w.Run("", "run", w.Model.Script(fake.Say("ok"))+` see @other\c.txt:1`)
	fake.Has(t, sent(), "needle three")
}

func TestEditsKeepCRLFAndAreUndone(t *testing.T) {
	for name, buffers := range map[string]map[string]string{"on disk": nil, "in the editor": {}} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Write("src/a.txt", "one\r\ntwo\r\n")
			w.Write("src/b.txt", "b\r\n")
			w.Write("src/c.txt", "c\r\n")
			e := w.Edit(fake.EditorOptions{Buffers: buffers})
			patch := "*** Begin Patch\n*** Update File: src\\a.txt\n@@\n-two\n+2\n*** Add File: new\\d.txt\n+d\n*** End Patch"
			e.Play(
				fake.Call("read_file", args{"path": `src\A.txt`}),
				fake.Call("edit_file", args{"path": `src\a.txt`, "old_text": "one\n", "new_text": "1\n1.5\n"}),
				fake.Call("apply_patch", args{"patch": patch}),
				fake.Call("move_file", args{"from": `src\b.txt`, "to": `new\b.txt`}),
				fake.Call("delete_file", args{"path": `src\c.txt`}),
			)
			fake.Equal(t, "the calls", e.Statuses(), "completed completed completed completed completed")
			fake.Equal(t, "the file", w.Read("src/a.txt"), "1\r\n1.5\r\n2\r\n")
			fake.Equal(t, "the names", names(w, "src")+", "+names(w, "new"), "a.txt, b.txt d.txt")
			e.Prompt("/undo")
			fake.Equal(t, "the file after /undo", w.Read("src/a.txt"), "one\r\ntwo\r\n")
			fake.Equal(t, "the names after /undo", names(w, ".")+", "+names(w, "src"), "src, a.txt b.txt c.txt")
		})
	}
}

func TestARenameOfOnlyTheCaseIsMadeAndUndone(t *testing.T) {
	w := world(t)
	w.Write("src/readme.md", "text\r\n")
	e := w.Edit(fake.EditorOptions{})
	for _, rename := range []struct {
		step fake.Step
		want string
	}{
		{fake.Call("move_file", args{"from": "src/readme.md", "to": "src/README.md"}), "src README.md"},
		{fake.Run("exec tool recase src/readme.md src/ReadMe.md"), "src ReadMe.md"},
		{fake.Run("exec tool recase src Src"), "Src readme.md"},
	} {
		result, _ := play(e, rename.step)
		fake.Equal(t, "the names after "+result, names(w, ".")+" "+names(w, "src"), rename.want)
		e.Prompt("/undo")
		fake.Equal(t, "the names after "+e.Said(), names(w, ".")+" "+names(w, "src"), "src readme.md")
		fake.Equal(t, "the file", w.Read("src/readme.md"), "text\r\n")
	}
	patch := "*** Begin Patch\n*** Update File: src/readme.md\n*** Move to: src/README.md\n@@\n-text\n+new\n*** End Patch"
	fake.Has(t, call(e, "apply_patch", args{"patch": patch}), "use move_file")
}

func TestTheMCPServerTakesRootsAndPathsOfWindows(t *testing.T) {
	w := world(t)
	path := w.Write("src/é 1.txt", "needle\r\n")
	secret := w.Write(".env", "the content\n")
	roots := func(p *fake.Peer, r *jsonrpc2.Request) { p.Reply(r.ID, args{"roots": []any{args{"uri": uri(w.Work)}}}) }
	client := fake.NewPeer(w, roots, "mcp")
	client.Call("initialize", args{
		"protocolVersion": "2025-06-18", "capabilities": args{"roots": args{}}, "clientInfo": args{"name": "test", "version": "1"},
	}, nil)
	client.Notify("notifications/initialized", args{})
	request := func(method string, params args) string {
		var result json.RawMessage
		client.Call(method, params, &result)
		return string(result)
	}
	use := func(tool string, arguments args) string {
		return request("tools/call", args{"name": tool, "arguments": arguments})
	}
	fake.Has(t, use("glob", args{"pattern": `src\*.txt`}), "src/é 1.txt")
	fake.Has(t, use("grep", args{"pattern": "needle$", "path": w.Path("src")}), "é 1.txt")
	fake.Has(t, use("read_file", args{"path": path}), "needle")
	fake.Has(t, request("resources/read", args{"uri": uri(path)}), "needle")
	for _, name := range secretSpellings(t, secret) {
		result := use("read_file", args{"path": name})
		fake.Has(t, result, `"isError":true`)
		fake.Lacks(t, result, "the content")
	}
}
