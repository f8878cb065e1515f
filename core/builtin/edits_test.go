package builtin_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/fake"
)

func patchOf(lines ...string) fields {
	return fields{"patch": "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch"}
}

func editsOf(name string, pairs ...string) fields {
	var edits []fields
	for pair := range slices.Chunk(pairs, 2) {
		edits = append(edits, fields{"old_text": pair[0], "new_text": pair[1]})
	}
	return fields{"path": name, "edits": edits}
}

func (d *desk) lacks(name string) {
	d.t.Helper()
	if _, err := os.Lstat(d.path(name)); err == nil {
		d.t.Errorf("%s exists", name)
	}
}

func TestSeveralEditsAreMadeInOrderOrNotAtAll(t *testing.T) {
	d := newDesk(t)
	d.put("f", "\ufeffone\r\ntwo\nthree\r\n")
	d.refuses("edit_file", editsOf("f", "one", "1", "seven", "7"), "no edit was made, because of edit 2 of 2")
	d.refuses("edit_file", editsOf("f", slices.Repeat([]string{"a", "b"}, 201)...), "at most 200 edits")
	d.refuses("edit_file", fields{"path": "f", "old_text": "one"}, "both old_text and new_text")
	both := editsOf("f", "one", "1")
	both["old_text"] = "two"
	d.refuses("edit_file", both, "inside that list")
	fake.Has(t, d.does("edit_file", editsOf("f", "three", "3", "one", "uno", "uno", "1")), "in 3 places")
	d.holds("f", "\ufeff1\r\ntwo\n3\r\n")
}

func TestAPatchAddsUpdatesMovesAndDeletes(t *testing.T) {
	d := newDesk(t)
	d.put(".editorconfig", "[old.txt]\ncharset = latin1\n")
	d.put("old.txt", "caf\xe9\r\nb\r\n")
	d.put("run.sh", "a\r\nb\r\n")
	d.put("gone", "x")
	d.check(os.Chmod(d.path("run.sh"), 0o755))
	plan, err := d.prepare("apply_patch", patchOf(
		"*** Update File: old.txt", " café", "-b", "+é", "*** Update File: ./old.txt", "+end",
		"*** Update File: run.sh", "*** Move to: bin/run.sh", "-a", "+A",
		"*** Add File: new/a", "+1", "", "+2", "*** Add File: new/b", "*** Delete File: gone",
	))
	d.check(err)
	fake.Has(t, fmt.Sprint(plan.Action.Risk, " ", plan.Action.Title, plan.Action.Detail),
		"destructive Delete `gone`, edit `old.txt`, move `run.sh` to", "and 1 more", "Also: write new")
	_, err = d.run(plan)
	d.check(err)
	d.holds("old.txt", "caf\xe9\r\n\xe9\r\nend\r\n")
	d.holds("bin/run.sh", "A\r\nb\r\n")
	d.holds("new/a", "1\n\n2\n")
	d.holds("new/b", "")
	d.lacks("run.sh")
	d.lacks("gone")
	if info, _ := os.Stat(d.path("bin/run.sh")); info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
		t.Error("the moved script is no longer executable")
	}
}

func TestAPatchOverwritesNothingUnseen(t *testing.T) {
	d := newDesk(t)
	d.put("f", "a\r\n")
	d.put("g", "b\n")
	again := patchOf("*** Delete File: f", "*** Add File: f", "+new")
	d.refuses("apply_patch", again, "you have not read it")
	d.refuses("apply_patch", patchOf("*** Update File: f", "*** Move to: g"), "overwrites nothing")
	d.refuses("apply_patch", patchOf("*** Add File: h", "+a", "*** Update File: f", "*** Move to: h"), "twice")
	d.read("f")
	d.does("apply_patch", again)
	d.holds("f", "new\r\n")
	d.put("f", "new\r\nmine\r\n")
	d.refuses("apply_patch", patchOf("*** Update File: f", "-new"), "changed since you read it")
}

func TestAPatchThatCannotFinishLeavesNothing(t *testing.T) {
	d := newDesk(t)
	d.put("f", "a\n")
	d.put("g", "b\n")
	start := []string{"*** Add File: new/deep/h", "+h", "*** Update File: f", "-a", "+A"}
	d.refuses("apply_patch", patchOf(append(start, "*** Update File: g", "-z")...), "no file was changed")

	plan, err := d.prepare("apply_patch", patchOf(append(start, "*** Update File: g", "-b")...))
	d.check(err)
	d.put("g", "b\nmine\n")
	_, err = d.run(plan)
	fake.Has(t, fmt.Sprint(err), "g changed while this call waited")

	// This one fails only once the first files have been written.
	d.check(os.Link(d.path("f"), d.path("twin")))
	d.refuses("apply_patch", patchOf(append(start, "*** Update File: twin", "-a", "+B")...), "were put back")
	d.holds("f", "a\n")
	d.lacks("new")
}

func TestAPatchTellsNothingOfASecretFileBeforeTheGate(t *testing.T) {
	d := newDesk(t)
	d.put(".env", "PIN=1234\n")
	for _, guess := range []string{"-PIN=1234", "-PIN=1235"} {
		plan, err := d.prepare("apply_patch", patchOf("*** Update File: .env", guess, "*** Update File: missing", "-a"))
		d.check(err)
		fake.Equal(t, "the zone", fmt.Sprint(plan.Action.Paths[0].Zone), "secret")
		_, err = d.run(plan)
		fake.Has(t, fmt.Sprint(err), "no file was changed")
		fake.Lacks(t, fmt.Sprint(err), "1234")
	}
}

func TestArgumentsFromOtherAgentsAreTranslatedWhereTheyHaveOneMeaning(t *testing.T) {
	tools := newDesk(t).tools
	for _, c := range [][3]string{
		{
			"edit_file", `{"filePath":"f","oldString":"<","newString":"","replaceAll":true}`,
			`{"new_text":"","old_text":"<","path":"f","replace_all":true}`,
		},
		{"edit_file", `{"edits":"[{\"old_string\":\"a\",\"new_string\":1.10}]"}`, `{"edits":[{"new_text":1.10,"old_text":"a"}]}`},
		{"read_file", `{"file_path":"a","path":"b"}`, `{"file_path":"a","path":"b"}`},
		{"read_file", `{"file_path":"a`, `{"file_path":"a`},
		{
			"grep", `{"-A":5,"-B":2,"-i":true,"-n":true,"output_mode":"files_with_matches","type":"go"}`,
			`{"context":5,"glob":"*.go","ignore_case":true,"output":"files"}`,
		},
		{"grep", `{"multiline":true,"offset":5,"type":"zig"}`, `{"multiline":true,"offset":5,"type":"zig"}`},
		{"run_command", `{"description":"d","run_in_background":true,"timeout":120000}`, `{"background":true,"timeout_seconds":120}`},
		{"run_command", `{"timeout":30}`, `{"timeout_seconds":30}`},
		{"run_command", `{"timeout":2000}`, `{"timeout_seconds":2}`},
		{"run_command", `{"timeout":"5m"}`, `{"timeout_seconds":300}`},
		{"run_command", `{"timeout_ms":500}`, `{"timeout_seconds":1}`},
		{"run_command", `{"timeout":1800}`, `{"timeout":1800}`},
		{"run_command", `{"cmd":["echo","it's $a"]}`, `{"command":"echo 'it'\"'\"'s $a'"}`},
		{"run_command", `{"command":["ls","|","wc"]}`, `{"command":["ls","|","wc"]}`},
		{"todo_write", `{"todos":[{"content":"a","status":"pending"}]}`, `{"todos":[{"status":"pending","text":"a"}]}`},
		{"spawn_agent", `{"description":"d","prompt":"p","subagent_type":"research"}`, `{"task":"p","type":"research"}`},
	} {
		fake.Equal(t, c[1], string(tool.Find(tools, c[0]).Translate([]byte(c[1]))), c[2])
	}
}

func TestGrepGivesNamesOrCounts(t *testing.T) {
	d := newDesk(t)
	d.put("a", strings.Repeat("x\n", 600))
	d.put("b", "x\n")
	d.put("c", "y\n")
	fake.Equal(t, "files", d.does("grep", fields{"pattern": "x", "output": "files", "context": 2}), "a\nb\n")
	fake.Equal(t, "count", d.does("grep", fields{"pattern": "x", "output": "count"}), "a:600\nb:1\n[601 lines in 2 files]\n")
	fake.Equal(t, "none", d.does("grep", fields{"pattern": "x", "output": "files", "path": "c"}), "No line matches.")
	d.refuses("grep", fields{"pattern": "x", "output": "names"}, "lines, files or count")
	for i := range 500 {
		d.put(fmt.Sprintf("d/%03d", i), "x\nx\n")
	}
	fake.Has(t, d.does("grep", fields{"pattern": "x", "output": "files"}), "d/497\n[2 more files left out")
}

const plot = `{
 "cells": [
  {
   "cell_type": "code",
   "execution_count": 3,
   "id": "first",
   "metadata": {},
   "outputs": [
    {"output_type": "stream", "text": ["rate = 1\n"]},
    {"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo", "text/plain": ["<Figure>"]}}
   ],
   "source": [
    "# caf\u00e9\n",
    "rate = 1\n",
    "print(\"rate\")"
   ]
  },
  {
   "cell_type": "markdown",
   "id": "second",
   "metadata": {},
   "source": "Notes"
  }
 ],
 "metadata": {"kernel": "python3"},
 "nbformat": 4,
 "nbformat_minor": 5
}
`

func TestANotebookIsReadByCell(t *testing.T) {
	d := newDesk(t)
	d.put("a.ipynb", plot)
	fake.Has(t, d.read("a.ipynb"), "1\t[cell 1: code]\n2\t# café\n3\trate = 1\n4\tprint(\"rate\")\n5\t[out] rate = 1\n"+
		"6\t[out] <Figure> (not shown: image/png)\n7\t[cell 2: markdown]\n8\tNotes\n[a notebook")
	d.refuses("write_file", put("a.ipynb", "{}"), "never shown")
	fake.Has(t, d.does("read_file", fields{"path": "a.ipynb", "raw": true}), "iVBORw0KGgo")

	d.put("long.ipynb", strings.Replace(plot, `["rate = 1\n"]`, `"`+strings.Repeat(`row\n`, 99)+`"`, 1))
	fake.Has(t, d.read("long.ipynb"), "[out] (60 lines left out)")
	d.put("bar.ipynb", strings.Replace(plot, `["rate = 1\n"]`, `["\u001b[31m 50%\u001b[0m\r", "100%\n"]`, 1))
	fake.Has(t, d.read("bar.ipynb"), "5\t[out] 100%\n6\t")
	d.put("marks.ipynb", strings.Replace(plot, "Notes", "[out] mine", 1))
	fake.Has(t, d.read("marks.ipynb"), `"nbformat"`)
}

func TestAnEditOfACellKeepsTheRestOfTheNotebook(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	d := newDesk(t)
	d.put("a.ipynb", crlf(plot))
	d.does("edit_file", editsOf("a.ipynb", "rate = 1", "rate = 2\nif a < \"b\": pass", "Notes", "A\nB"))
	want := strings.NewReplacer(
		`    "rate = 1\n",`, `    "rate = 2\n",`+"\n"+`    "if a < \"b\": pass\n",`, "Notes", `A\nB`).Replace(plot)
	d.holds("a.ipynb", crlf(want))

	d.refuses("edit_file", swap("a.ipynb", "rate = 1", "x"), "not in the file") // it is now only in an output
	d.refuses("edit_file", swap("a.ipynb", "B", "B\n[cell 2: code]"), "twice")
	fake.Has(t, d.does("edit_file", swap("a.ipynb", `"kernel": "python3"`, `"kernel": "r"`)), "JSON was edited")
}

func TestCellsAreAddedAndRemovedWithTheirLines(t *testing.T) {
	d := newDesk(t)
	d.put("a.ipynb", plot)
	d.does("apply_patch", patchOf("*** Update File: a.ipynb", ` print("rate")`, " [out] rate = 1",
		"-[cell 2: markdown]", "-Notes", "+[cell: code]", "+a", "+b", "+[cell: code]"))
	var book struct{ Cells []fields }
	d.check(json.Unmarshal([]byte(d.content("a.ipynb")), &book))
	if len(book.Cells) != 3 || book.Cells[1]["id"] == book.Cells[2]["id"] {
		t.Fatalf("the cells are %v", book.Cells)
	}
	firstCell, _, _ := strings.Cut(plot, `   "cell_type": "markdown"`)
	fake.Has(t, d.content("a.ipynb"), firstCell+"   \"cell_type\": \"code\",\n   \"execution_count\": null,\n",
		"   \"outputs\": [],\n   \"source\": [\n    \"a\\n\",\n    \"b\"\n   ]\n  },\n  {\n")
}

func TestCellsKeepTheirNumbersUntilACallIsOver(t *testing.T) {
	d := newDesk(t)
	d.put("a.ipynb", plot)
	d.does("edit_file", editsOf("a.ipynb",
		"[cell 1: code]", "[cell: markdown]\nTitle\n[cell 1: code]", "[cell 2: markdown]", "[cell 2: markdown]\nMore"))
	fake.Has(t, d.read("a.ipynb"), "[cell 1: markdown]\n2\tTitle\n", "[cell 3: markdown]\n10\tMore\n")
}

func TestOneCallCanEditCellsAndJSONInTurn(t *testing.T) {
	d := newDesk(t)
	d.put("a.ipynb", plot)
	d.does("edit_file", editsOf("a.ipynb", "Notes", "More", `"kernel": "python3"`, `"kernel": "r"`, "More", "Most"))
	d.holds("a.ipynb", strings.NewReplacer("Notes", "Most", "python3", "r").Replace(plot))
}
