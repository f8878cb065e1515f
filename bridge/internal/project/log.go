package project

import (
	"bytes"
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/durable"
	stamps "github.com/tenon/tenon/internal/stamp"
)

// checkout is a line of the registry. The last line with an ID holds. Its JSON names are stored.
type checkout struct {
	ID string `json:"id"`
	marks
	Trust  string `json:"trust"` // names its rules and its trust
	Notes  string `json:"notes"`
	Copied bool   `json:"copied,omitempty"` // it was recognized only by its history

	// Origin is the path whose stores it has taken over, if any. Rules and trust from before Born are not its own, nor
	// are notes and sessions from before Began.
	Origin string    `json:"origin,omitempty"`
	Born   time.Time `json:"born,omitzero"`
	Began  time.Time `json:"began,omitzero"`
}

func (c checkout) key(folder string) string { return c.Trust + ":" + filepath.ToSlash(folder) }

// checkoutLog is the registry's content. Every start reads it, so it is searched as bytes, and only
// the line that is found is decoded.
type checkoutLog struct {
	data     []byte
	searched *sync.Map // what offsets has found, by the pair; every step of a turn asks for the same
}

// Cache keeps the registry's content for as long as its file stays the same. The zero value is ready.
type Cache = stamps.Cache[checkoutLog]

func (r Registry) readLog() checkoutLog {
	return r.Cache.Get(r.File, []string{r.File}, func() (checkoutLog, bool) {
		data, err := os.ReadFile(r.File) // with none, every checkout is new
		return checkoutLog{data, &sync.Map{}}, err == nil
	})
}

// appendLog waits for no disk, so that a first session starts as quickly as any other. A line that a power cut
// loses is made again from what is seen. Each line starts on a new one, in case the last was torn.
func appendLog(file string, c checkout) error {
	line, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return durable.AppendLine(file, "\n"+string(line))
}

func (l checkoutLog) first(field, value string) (checkout, bool) {
	return l.decodeOne(slices.All(l.offsets(field, value)))
}

func (l checkoutLog) last(field, value string) (checkout, bool) {
	return l.decodeOne(slices.Backward(l.offsets(field, value)))
}

// offsets says where a field has a value, which must not be empty. The
// pair cannot occur inside another value, since JSON escapes the quotes there.
func (l checkoutLog) offsets(field, value string) (found []int) {
	quoted, _ := json.Marshal(value) // a string
	pair := append([]byte(`"`+field+`":`), quoted...)
	if known, ok := l.searched.Load(string(pair)); ok {
		return known.([]int)
	}
	for from := 0; value != ""; {
		at := bytes.Index(l.data[from:], pair)
		if at < 0 {
			break
		}
		found = append(found, from+at)
		from += at + len(pair)
	}
	l.searched.Store(string(pair), found)
	return found
}

// decodeOne returns the first of the lines at some offsets that is not torn.
func (l checkoutLog) decodeOne(offsets iter.Seq2[int, int]) (checkout, bool) {
	for _, at := range offsets {
		line, _, _ := bytes.Cut(l.data[bytes.LastIndexByte(l.data[:at], '\n')+1:], []byte("\n"))
		var c checkout
		if json.Unmarshal(line, &c) == nil {
			return c, true
		}
	}
	return checkout{}, false
}
