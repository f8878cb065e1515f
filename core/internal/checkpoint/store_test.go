package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions/jail"
)

type project struct {
	testing.TB
	stores, work string
	Workspace
}

func newProject(t testing.TB, work string) *project {
	p := &project{TB: t, stores: t.TempDir()}
	var err error
	p.work, err = filepath.EvalSymlinks(work)
	p.must(err)
	p.Jail, err = jail.New(jail.Folders{Roots: []string{p.work}})
	p.must(err)
	p.Environ = os.Environ
	return p
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) open(session string) *Store { return Open(p.stores, p.work, session) }

func (p *project) write(name string, data []byte) {
	p.must(os.WriteFile(filepath.Join(p.work, name), data, 0o600))
}

func (p *project) take(s *Store) string {
	p.Helper()
	name, err := s.Take(p.Context(), p.Workspace)
	p.must(err)
	return name
}

func (p *project) since(s *Store, name string) Difference {
	p.Helper()
	d, err := s.Since(p.Context(), p.Workspace, name)
	p.must(err)
	return d
}

func (p *project) size() (total int64) {
	packs, _ := filepath.Glob(filepath.Join(p.stores, "*", "*"))
	for _, pack := range packs {
		info, err := os.Stat(pack)
		p.must(err)
		total += info.Size()
	}
	return total
}

// noise does not compress.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func TestTheStoreGrowsWithTheChange(t *testing.T) {
	p := newProject(t, t.TempDir())
	s := p.open("one")
	data := noise(0, 1<<20)
	for i := range 50 {
		at := i * len(data) / 50
		data = bytes.Join([][]byte{data[:at], data[at:]}, []byte("word"))
		p.must(s.Put(t.Context(), data))
	}
	if got, err := s.Get(event.Hash(data)); err != nil || !bytes.Equal(got, data) || p.size() > 4<<20 {
		t.Errorf("50 edits of 1 MiB take %d bytes, and the last comes back with %v", p.size(), err)
	}

	p.write("big", data)
	p.take(s)
	before := p.size()
	p.take(p.open("two"))
	if added := p.size() - before; added > 2<<10 {
		t.Errorf("a second session adds %d bytes", added)
	}
}

func TestAChangeThatKeepsTheSizeAndTheTimeIsSeen(t *testing.T) {
	p := newProject(t, t.TempDir())
	s := p.open("one")
	p.write("a", []byte("1"))
	path := filepath.Join(p.work, "a")
	was, err := os.Stat(path)
	p.must(err)
	name := p.take(s)
	p.write("a", []byte("2"))
	p.must(os.Chtimes(path, was.ModTime(), was.ModTime()))
	// Another process, as after a crash.
	if d := p.since(p.open("one"), name); len(d.Changes) != 1 || d.Changes[0].After != event.Hash([]byte("2")) {
		t.Errorf("the difference is %+v", d)
	}
}

func TestAFileWhoseStampVouchesForItIsNotReadAgain(t *testing.T) {
	p := newProject(t, t.TempDir())
	s := p.open("one")
	s.limits.trustedAfter = -time.Hour
	p.write("a", []byte("1"))
	p.write("b", []byte("2"))
	name := p.take(s)
	// Only a scan that read the file would find this out.
	s.last.find(filepath.Join(p.work, "a")).Hash = event.Hash([]byte("2"))
	if d := p.since(s, name); len(d.Changes) != 0 {
		t.Errorf("the difference is %+v", d)
	}
}

func TestASessionGetsOnlyWhatItsOwnRecordsName(t *testing.T) {
	p := newProject(t, t.TempDir())
	s := p.open("one")
	p.write(".env", []byte("unchanged"))
	name := p.take(s)
	p.must(p.open("two").Put(t.Context(), []byte("theirs")))
	for _, hash := range []string{name, event.Hash([]byte("unchanged")), event.Hash([]byte("theirs"))} {
		if data, err := s.Get(hash); !errors.Is(err, ErrGone) {
			t.Errorf("it got %q, %v", data, err)
		}
	}
}

func TestForgetFreesWhatASessionAloneUsed(t *testing.T) {
	p := newProject(t, t.TempDir())
	one, two := p.open("one"), p.open("two")
	shared, own := noise(1, 200<<10), noise(2, 2<<20)
	p.write("a", shared)
	p.write("b", own)
	p.take(one)
	p.must(os.Remove(filepath.Join(p.work, "b")))
	name := p.take(two)
	p.must(one.Forget())
	if p.size() > 250<<10 {
		t.Errorf("%d bytes are left", p.size())
	}

	p.write("a", nil)
	p.since(two, name)
	if got, err := two.Get(event.Hash(shared)); err != nil || !bytes.Equal(got, shared) {
		t.Errorf("the other session's snapshot is lost: %v", err)
	}
	p.must(two.Forget())
	if p.size() != 0 {
		t.Errorf("%d bytes are left with no session", p.size())
	}
}

func TestTrimDropsTheOldestAndSaysSo(t *testing.T) {
	p := newProject(t, t.TempDir())
	s := p.open("one")
	s.limits.budget = 500 << 10
	for i := range byte(10) {
		dropped, err := s.Trim(t.Context())
		p.must(err)
		if i < 5 && dropped || i == 5 && !dropped {
			t.Errorf("before version %d, dropped is %v", i, dropped)
		}
		p.must(s.Put(t.Context(), noise(i, 100<<10)))
	}
	_, oldest := s.Get(event.Hash(noise(0, 100<<10)))
	_, newest := s.Get(event.Hash(noise(8, 100<<10)))
	if !errors.Is(oldest, ErrGone) || newest != nil || p.size() > 620<<10 {
		t.Errorf("the oldest gives %v, the newest %v, and the store has %d bytes", oldest, newest, p.size())
	}
}

func TestWritersShareAStoreThatIsBeingMerged(t *testing.T) {
	p := newProject(t, t.TempDir())
	var writers sync.WaitGroup
	for w := range 3 {
		s := p.open(fmt.Sprint("session-", w))
		s.limits.packs = 4
		writers.Go(func() {
			for i := range 8 {
				dropped, err := s.Trim(t.Context())
				if err := errors.Join(err, s.Put(t.Context(), fmt.Append(nil, w, i))); err != nil || dropped {
					t.Errorf("dropped is %v: %v", dropped, err)
				}
			}
			for i := range 8 {
				if _, err := s.Get(event.Hash(fmt.Append(nil, w, i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
}

func TestADamagedPackIsStoredAgain(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.write("a", []byte("1"))
	p.take(p.open("one"))
	packs, _ := filepath.Glob(filepath.Join(p.stores, "*", "*"+packExtension))
	p.must(os.Truncate(packs[0], 10))

	s := p.open("one")
	name := p.take(s)
	p.write("a", []byte("2"))
	if data, err := s.Get(p.since(s, name).Changes[0].Before); string(data) != "1" {
		t.Errorf("the old version is %q: %v", data, err)
	}
}

func TestAWorkspaceThatIsTooLargeCostsNoSpace(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.write("a", noise(0, 1000))
	p.write("b", nil)
	for name, limit := range map[string]func(*limits){
		"files": func(l *limits) { l.files = 2 }, "bytes": func(l *limits) { l.bytes = 999 },
	} {
		s := p.open("one")
		limit(&s.limits)
		if _, err := s.Take(t.Context(), p.Workspace); !errors.Is(err, ErrTooLarge) || p.size() != 0 {
			t.Errorf("with too many %s it gives %v, and stores %d bytes", name, err, p.size())
		}
	}
}

// TestTakingOverUntouchedFoldersMissesNothing holds the quick way to the result of listing everything anew.
func TestTakingOverUntouchedFoldersMissesNothing(t *testing.T) {
	p := newProject(t, t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	s := p.open("quick")
	for round := range 60 {
		path := p.work
		for range 1 + random.IntN(4) {
			path = filepath.Join(path, []string{"a", "a.b", "c"}[random.IntN(3)])
		}
		switch random.IntN(6) { // many of these fail, which is as good
		case 0:
			_ = os.RemoveAll(path)
		case 1:
			_ = os.WriteFile(filepath.Join(path, ".gitignore"), []byte([]string{"c/", ""}[random.IntN(2)]), 0o600)
		case 2, 3:
			_ = os.MkdirAll(path, 0o700)
		default:
			_ = os.WriteFile(path, fmt.Append(nil, round), 0o600)
		}
		// What this round has changed gets a time of its own, so no stamp is racy however coarse the clock is.
		for changed := filepath.Join(path, ".gitignore"); changed != p.work; changed = filepath.Dir(changed) {
			_ = os.Chtimes(changed, time.Time{}, time.Unix(int64(round), 0))
		}
		whole := p.open("whole")
		whole.last = &snapshot{}
		s.limits.trustedAfter, whole.limits.trustedAfter = -time.Hour, -time.Hour
		if p.take(s) != p.take(whole) {
			t.Fatalf("round %d, at %s:\n%v\n%v", round, path, s.last.entries, whole.last.entries)
		}
	}
}

func TestFormatOneOpensWhole(t *testing.T) {
	p := newProject(t, t.TempDir())
	s := p.open("sample")
	p.must(os.CopyFS(s.dir, os.DirFS("../../../testdata/checkpoints-v1")))
	large := bytes.Repeat([]byte("a line of a large file\n"), 10_000)
	if got, err := s.Get(event.Hash(large)); err != nil || !bytes.Equal(got, large) {
		t.Errorf("the large file has %d bytes: %v", len(got), err)
	}
	files, err := s.index.snapshot(s.index.latestPin("sample").hash)
	p.must(err)
	want := []entry{
		{Path: "/w", Mode: fs.ModeDir | 0o755, Hash: event.NoBytes},
		{Path: "/w/large", Mode: 0o644, Stamp: stamp{230_000, 2, 3, 4}, Hash: event.Hash(large), Racy: true},
		{Path: "/w/vendor", Mode: fs.ModeDir | 0o755, Skipped: event.Ignored},
	}
	if !slices.Equal(files.entries, want) {
		t.Errorf("the checkpoint is %+v", files.entries)
	}
}

func TestAFileFromWhereNoCheckpointLooksIsMarked(t *testing.T) {
	p := newProject(t, t.TempDir())
	at := func(name string) string { return filepath.Join(p.work, name) }
	p.must(os.Mkdir(at("data"), 0o700))
	p.write(".gitignore", []byte("data/"))
	p.write("data/only", []byte("only"))
	p.write("covered", []byte("covered"))
	if originOf(at("covered")).born == 0 {
		t.Skip("this file system keeps no birth time")
	}
	s := p.open("one")
	s.limits.trustedAfter = 0
	name := p.take(s)
	p.must(errors.Join(os.Rename(at("data"), at("old")), os.Rename(at("covered"), at("renamed"))))
	var marked []string
	for _, change := range p.since(s, name).Changes {
		if change.MovedIn {
			marked = append(marked, change.Path)
		}
	}
	if !slices.Equal(marked, []string{at("old/only")}) {
		t.Errorf("these count as moved in: %q", marked)
	}
}

func TestWhatAnotherProcessHasDroppedIsStoredAgain(t *testing.T) {
	p := newProject(t, t.TempDir())
	s := p.open("one")
	s.limits.trustedAfter = -time.Hour
	p.write("a", []byte("1"))
	p.take(s)
	p.must(p.open("one").Forget())

	name := p.take(s)
	p.write("a", []byte("22"))
	if data, err := s.Get(p.since(s, name).Changes[0].Before); string(data) != "1" {
		t.Errorf("the old version is %q: %v", data, err)
	}
}

func TestGetFollowsWhatAnotherProcessAddsMovesAndDrops(t *testing.T) {
	p := newProject(t, t.TempDir())
	reader, writer, other := p.open("one"), p.open("one"), p.open("two")
	data := noise(0, 2*keepWhole) // so the pack that holds it outlives the use by session one
	get := func() error {
		_, err := reader.Get(event.Hash(data))
		return err
	}
	p.must(other.Put(t.Context(), data))
	if err := get(); !errors.Is(err, ErrGone) {
		t.Errorf("before the session has used it, a version gives %v", err)
	}
	p.must(writer.Put(t.Context(), data))
	p.must(get())
	p.must(p.open("three").Forget()) // which merges the small packs
	p.must(get())
	p.must(writer.Forget())
	if err := get(); !errors.Is(err, ErrGone) {
		t.Errorf("after the session has let go of it, a version gives %v", err)
	}
}

func TestWithheldContentIsStoredOnlyOnceItChanges(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.Withhold = func(data []byte) bool { return bytes.Contains(data, []byte("key")) }
	p.write("a", []byte("the key"))
	var s *Store
	for _, session := range []string{"one", "two"} {
		s = p.open(session)
		s.limits.trustedAfter = -time.Hour
		p.since(s, p.take(s))
		if s.index.has(event.Hash([]byte("the key"))) {
			t.Fatal("it is stored, though no undo needs it")
		}
	}
	name := p.take(s)
	p.write("a", nil)
	if data, err := s.Get(p.since(s, name).Changes[0].Before); string(data) != "the key" {
		t.Errorf("the old version is %q: %v", data, err)
	}
}
