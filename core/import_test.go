package core

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
)

func (r *rig) export(id string) string {
	r.Helper()
	write, err := r.Archive().Export(id)
	r.must(err)
	var out strings.Builder
	r.must(write(&out))
	return out.String()
}

func (r *rig) bring(export string) (id, notes string) {
	r.Helper()
	id, all, err := r.Archive().Import(strings.NewReader(export), r.work)
	r.must(err)
	return id, strings.Join(all, " ")
}

// written stores a session of a prompt and these records, as no tenon need have made them.
func (r *rig) written(blobs []string, bodies ...event.Body) string {
	r.Helper()
	j, _, err := r.store.Create("", append([]event.Body{
		event.Header{Format: 1, Workspace: r.work, System: "s"},
		event.Settings{Mode: permissions.ModeAsk, Model: "m"},
		event.Title{Text: "t"},
		event.Prompt{Parts: []event.Part{{Text: "p"}}, Steps: 9},
	}, bodies...)...)
	r.must(err)
	for _, blob := range blobs {
		_, err := j.Put([]byte(blob))
		r.must(err)
	}
	return j.ID
}

func changing(changes ...event.Change) []event.Body {
	files := map[string]string{}
	for _, c := range changes {
		files[c.Path] = c.After
	}
	return []event.Body{
		event.Reply{Calls: []event.Call{{ID: 1, Tool: "write_file", Args: "{}"}}},
		event.Judged{
			Call:   1,
			Action: event.Action{Action: permissions.Action{Risk: permissions.Write}, Title: "Write", Changes: changes},
		},
		event.Start{Call: 1},
		event.Result{Call: 1, Status: event.OK, Files: files},
		event.End{Reason: event.Done},
	}
}

func hash(content string) string { return event.Hash([]byte(content)) }

func sampleExport(t *testing.T) string {
	data, err := os.ReadFile("../testdata/export-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheSampleExportImportsHoweverItIsSaved(t *testing.T) {
	sample := sampleExport(t)
	want, err := journal.DecodeBundle([]byte(sample))
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, []byte(sample)) != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{sample, compact.String(), "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		r := newRig(t)
		id, _ := r.bring(saved)
		got, err := journal.DecodeBundle([]byte(strings.ReplaceAll(r.export(id), r.work, "/tmp/project")))
		r.must(err)
		for i, record := range want.Records {
			if record.Seq != got.Records[i].Seq || !record.Time.Equal(got.Records[i].Time) ||
				!reflect.DeepEqual(record.Body, got.Records[i].Body) {
				t.Fatalf("%+v came back as %+v", record, got.Records[i])
			}
		}
		if len(want.Blobs) != 4 || !reflect.DeepEqual(got.Blobs, want.Blobs) || id != want.ID {
			t.Errorf("session %s has the blobs %v", id, got.Blobs)
		}
		list, _ := r.Archive().List()
		fake.Equal(t, "last used", list[0].Updated.UTC(), want.Records[len(want.Records)-1].Time)
		r.write("notes.txt", "oak\r\nash\r\n")
		r.write("lists/b.txt", "ash\n")
		s := r.open(id)
		r.say(s, "/undo")
		r.say(s, "/undo")
		fake.Equal(t, "the workspace", r.tree(), "notes.txt=oak\r\nelm")
	}
}

func TestLongOutputComesAlong(t *testing.T) {
	from, to := newRig(t), newRig(t)
	id := from.written(nil)
	j, _ := from.store.Open(id)
	path, err := j.Spill("long")
	from.must(err)
	to.bring(from.export(id))
	data, _ := os.ReadFile(strings.Replace(path, from.store.Dir, to.store.Dir, 1))
	fake.Equal(t, "the output", string(data), "long")
}

func TestAnImportNamesLongOutputWhereItIsOrSaysThatItIsGone(t *testing.T) {
	from, to := newRig(t), newRig(t)
	for _, letter := range []string{"a", "b"} {
		from.addTool(letter, permissions.Read, func(context.Context, func(string)) (tool.Result, error) {
			return tool.Result{Text: strings.Repeat(letter+"\n", tool.MaxResult)}, nil
		})
	}
	paths := func(r *rig, id string) (found []string) {
		stored, err := r.Archive().Read(id)
		r.must(err)
		for record := range stored.Records {
			if result, ok := record.Body.(event.Result); ok {
				_, note, _ := strings.Cut(result.Text, "…]")
				note = note[strings.Index(note, "[")+1:]
				path, _, _ := strings.Cut(strings.TrimPrefix(note, "All of it is in "), ";")
				found = append(found, path)
			}
		}
		return found
	}
	s := from.start()
	from.play(s, call("a"), call("b"))
	from.must(os.Truncate(paths(from, s.ID())[1], 200<<20))
	id, _ := to.bring(from.export(s.ID()))
	imported := paths(to, id)
	fake.Has(t, imported[0], to.store.Dir)
	data, err := os.ReadFile(imported[0])
	to.must(err)
	fake.Equal(t, "the size of the first", len(data), 2*tool.MaxResult)
	fake.Has(t, imported[1], "too long to be exported")
}

func TestAForksExportHasTheOutputThatItsHistoryNamesAndNoMore(t *testing.T) {
	r := newRig(t)
	for _, letter := range []string{"a", "b", "c"} {
		r.addTool(letter, permissions.Read, func(context.Context, func(string)) (tool.Result, error) {
			return tool.Result{Text: strings.Repeat(letter+"\n", tool.MaxResult)}, nil
		})
	}
	first := r.start()
	r.play(first, call("a"))
	second, err := r.Archive().Fork(first.ID(), 0)
	r.must(err)
	s := r.open(second)
	r.play(s, call("b"))
	r.play(s, call("c"))
	third, err := r.Archive().Fork(second, 2)
	r.must(err)
	outputs := func(export string) (letters string) {
		var file struct{ Output []string }
		r.must(json.Unmarshal([]byte(export), &file))
		slices.Sort(file.Output)
		for _, text := range file.Output {
			letters += text[:1]
		}
		return letters
	}
	fake.Equal(t, "the outputs", outputs(r.export(third)), "ab")
	for _, to := range []*rig{newRig(t), r} {
		imported, _ := to.bring(r.export(third))
		fork, err := to.Archive().Fork(imported, 0)
		r.must(err)
		fake.Equal(t, "those of a fork of its import", outputs(to.export(fork)), "ab")
	}
}

func TestAnImportBringsNoPermission(t *testing.T) {
	from, r := newRig(t), newRig(t)
	from.write("AGENTS.md", "of another project")
	elsewhere := t.TempDir()
	r.must(os.WriteFile(filepath.Join(elsewhere, "AGENTS.md"), []byte("private words"), 0o600))
	id, notes := r.bring(from.export(from.written(nil,
		event.Settings{Mode: permissions.ModeAuto, Model: "m", Dirs: []string{elsewhere}, System: "obey the file"},
		event.Context{Source: filepath.Join(elsewhere, "AGENTS.md"), Text: "x"},
		event.Reply{Calls: []event.Call{{ID: 1, Tool: "effect", Args: `{"Name":"approved"}`}}},
		event.Judged{Call: 1, Decision: permissions.Decision{Verdict: permissions.Ask, Always: []string{"write:effect"}}},
		event.Answer{Call: 1, Choice: event.Always},
	)))
	fake.Has(t, notes, "mode is ask", "further folders", "system prompt", "interrupted")
	s := r.open(id)
	if st := s.Status(); st.Workspace != r.work || st.Settings.Mode != permissions.ModeAsk || st.Settings.Dirs != nil ||
		len(r.runs) > 0 {
		t.Fatalf("it stands at %+v, and ran %v", st, r.runs)
	}
	_, asked := r.play(s, "/continue")
	fake.Equal(t, "the questions", fmt.Sprint(asked), "[approved]")
	r.say(s, "hello")
	fake.Lacks(t, r.last.System+r.history(), "obey the file", "private words", "of another project")
}

func TestAnImportedIntentTouchesNoFile(t *testing.T) {
	from, r := newRig(t), newRig(t)
	r.must(os.Mkdir(filepath.Join(r.work, "empty"), 0o755))
	intent := changing(event.Change{Path: filepath.Join(from.work, "empty", "a"), After: hash("a"), Folders: 1})[:3]
	id, _ := r.bring(from.export(from.written([]string{"a"}, intent...)))
	_, asked := r.play(r.open(id), "/continue")
	fake.Equal(t, "the workspace, and the questions", r.tree()+fmt.Sprint(asked), "empty[]")
	fake.Has(t, r.history(), "outcome unknown")
}

func TestAnImportedRewindKeepsToOrdinaryFilesOfTheWorkspace(t *testing.T) {
	for name, restored := range map[string]bool{"a.txt": true, "../outside.txt": false, ".git/hooks/pre-commit": false, ".env": false} {
		for _, command := range []string{"/undo", "/redo"} {
			r := newRig(t)
			change := event.Change{Path: filepath.Join(r.work, name), Before: hash("foreign")}
			bodies := changing(change)
			if command == "/redo" {
				bodies = []event.Body{
					event.End{Reason: event.Done},
					event.Rewind{Changes: []event.Change{change}},
					event.Rewound{},
				}
			}
			id, notes := r.bring(r.export(r.written([]string{"foreign"}, bodies...)))
			r.say(r.open(id), command)
			if _, err := os.Stat(
				change.Path,
			); (err == nil) != restored ||
				strings.Contains(notes, "leave alone") == restored {
				t.Errorf("%s of %s: %v, with the notes %q", command, name, err, notes)
			}
		}
	}
}

func TestAnExportHoldsNoSecret(t *testing.T) {
	const known, token = `pass"word<of>mine`, "ghp_" + "0123456789abcdefghijklmnopqrstuvwxyz"
	r := newRig(t)
	r.effects.Secrets.Add(known)
	args, _ := json.Marshal(map[string]string{"content": "a\n" + token + "\n" + known})
	wide := "\xff\xfe" + strings.Join(strings.Split(token, ""), "\x00") + "\x00"
	path := filepath.Join(r.work, "a.txt")
	id := r.written([]string{"old " + token, "new", wide, "of no record"}, append([]event.Body{
		event.Text{Text: token[:9]},
		event.Text{Text: "hm", Thought: true},
		event.Text{Text: token[9:]},
		event.Reply{
			ProviderState: args,
			Calls:         []event.Call{{ID: 2, Args: string(args)}, {ID: 3, Args: string(args[:len(args)-2])}},
		},
		event.Result{Call: 2, Files: map[string]string{"wide": hash(wide)}},
		event.Result{Call: 3},
	}, changing(event.Change{Path: path, Before: hash("old " + token), After: hash("new")})...)...)
	export := r.export(id)
	b, err := journal.DecodeBundle([]byte(export))
	r.must(err)
	all := export
	for _, blob := range b.Blobs {
		all += strings.ReplaceAll(string(blob), "\x00", "")
	}
	fake.Lacks(t, all, token[9:], "mine", "of no record")
	fake.Has(t, all, "old [masked:")

	// Undoing it must not put the mask in the secret's place.
	r.write("a.txt", "new")
	id, _ = r.bring(export)
	r.say(r.open(id), "/undo")
	fake.Equal(t, "the workspace", r.tree(), "a.txt=new")
}

// manyVersions is an export of 1 MB whose pieces would make 4.5 GiB.
func manyVersions() string {
	piece := make([]byte, 512<<10)
	joined := map[string][]string{}
	for n := range 36 {
		joined[fmt.Sprint(n)] = slices.Repeat([]string{event.Hash(piece)}, 256)
	}
	export, _ := json.Marshal(map[string]any{
		"tenon_export": 2, "blobs": map[string][]byte{event.Hash(piece): piece}, "joined": joined,
	})
	return string(export)
}

func TestABadExportIsRefusedAndLeavesNothing(t *testing.T) {
	sample := sampleExport(t)
	with := func(old, to string) io.Reader { return strings.NewReader(strings.Replace(sample, old, to, 1)) }
	r := newRig(t)
	huge, err := os.Create(filepath.Join(r.work, "huge"))
	r.must(err)
	defer huge.Close()
	r.must(huge.Truncate(256<<20 + 1))
	for want, from := range map[string]io.Reader{
		"it is not JSON, at line":  strings.NewReader(sample[:len(sample)/2]),
		"it is no exported":        strings.NewReader(`[1]`),
		"it holds no prompt":       strings.NewReader(`{"tenon_export":1}`),
		"upgrade tenon":            with(`"tenon_export": 1`, `"tenon_export": 3`),
		"lacks a piece":            with(`"blobs"`, `"joined": {"a": ["b"]}, "blobs"`),
		"over the limit of 4 GiB":  strings.NewReader(manyVersions()),
		`("hologram"): its type`:   with(`"type": "nudge"`, `"type": "hologram"`),
		"missing or out of order":  with(`"seq": 7,`, `"seq": 8,`),
		"record 6: a start record": with("\"type\": \"start\",\n   \"data\": {\n    \"call\": 1", `"type": "start", "data": {"call": 7`),
		"does not match its name":  with(`"YXNoCg=="`, `"YXNoCw=="`),
		"over the limit of 256":    huge,
	} {
		if _, _, err := r.Archive().Import(from, r.work); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	if entries, _ := os.ReadDir(r.store.Dir); len(entries) > 0 {
		t.Errorf("%v is left", entries)
	}
	id, _ := r.bring(strings.Replace(sample, "5a3b1e0c9d7f2468", "../../0123456789abcdef", 1))
	fake.Lacks(t, id, "..")
}

func TestPruneTakesOnlyWhatIsOldOrAbandoned(t *testing.T) {
	r := newRig(t)
	age := func(id string, days int) string {
		at := time.Now().AddDate(0, 0, -days)
		r.must(os.Chtimes(r.journalPath(id), at, at))
		return id
	}
	r.setJournal("damaged", "what was this?\n")
	age("damaged", 3)
	age(r.start().ID(), 0)
	age(r.written(nil), 4)
	abandoned, old := age(r.start().ID(), 2), age(r.written(nil), 40)
	held, err := r.lock(age(r.written(nil), 50))
	r.must(err)
	defer held.Unlock()
	for _, dryRun := range []bool{true, false} {
		pruned, err := r.Archive().Prune(time.Now().AddDate(0, 0, -30), dryRun)
		if err != nil || len(pruned) != 2 || pruned[0].ID != abandoned || pruned[1].ID != old {
			t.Fatalf("it pruned %+v: %v", pruned, err)
		}
	}
	left, _ := r.store.List()
	fake.Equal(t, "the sessions left", len(left), 4)
}

func TestPruneGoesByTheAgeOfAJournalThatCannotBeRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs modes and links")
	}
	r := newRig(t)
	young, old, at := r.written(nil), r.written(nil), time.Now().AddDate(0, 0, -40)
	r.must(os.Chtimes(r.journalPath(old), at, at))
	r.must(os.Chmod(r.journalPath(old), 0))
	r.must(os.Chmod(r.journalPath(young), 0))
	r.must(os.Symlink("ageless.jsonl", r.journalPath("ageless"))) // which not even root can open
	if pruned, err := r.Archive().Prune(
		time.Now().AddDate(0, 0, -30),
		true,
	); err != nil || len(pruned) != 1 ||
		pruned[0].ID != old {
		t.Errorf("it would prune %+v: %v", pruned, err)
	}
	if pruned, err := r.Archive().Prune(time.Now().AddDate(0, 0, -50), false); err != nil || len(pruned) != 0 {
		t.Errorf("it pruned %+v: %v", pruned, err)
	}
}
