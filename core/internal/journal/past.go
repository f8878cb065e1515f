package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"sync"

	"github.com/tenon/tenon/core/event"
)

// A journal keeps only its latest records in memory, and reads the others back from the file, a page at a time.
// These sizes are in bytes of the file.
const (
	pageSize = 32 << 10
	// maxTail spares most sessions a second parse when a front end draws what has just been loaded.
	maxTail = 4 << 20
)

// page is a run of whole lines.
type page struct {
	after      int // the Seq before that of its first record
	start, end int64
}

// past is where the records are that this process has read or written. It is safe for concurrent use.
type past struct {
	mu      sync.Mutex
	pages   []page
	tail    []event.Record // those of the last pages
	tailAt  int            // the index of the first of those pages
	maxTail int64
}

// add notes records whose lines are from start to end in the file.
func (p *past) add(start, end int64, records ...event.Record) {
	if len(records) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.pages) == 0 || start-p.pages[len(p.pages)-1].start >= pageSize {
		p.pages = append(p.pages, page{after: records[0].Seq - 1, start: start})
	}
	p.pages[len(p.pages)-1].end = end
	if p.maxTail == 0 {
		return
	}
	p.tail = append(p.tail, records...)
	if end-p.pages[p.tailAt].start > p.maxTail {
		p.shorten(p.maxTail / 2) // by half, so that it is seldom copied
	}
}

// shorten keeps the pages of the tail that have the file's last bytes. It needs mu.
func (p *past) shorten(size int64) {
	was := p.tailAt
	for p.pages[p.tailAt].end < p.pages[len(p.pages)-1].end-size {
		p.tailAt++
	}
	if p.tailAt > was { // a copy, since a reader may hold a part of it, and a slice would keep all of it alive
		p.tail = slices.Clone(p.tail[p.pages[p.tailAt].after-p.pages[was].after:])
	}
}

// find returns the records after a Seq if they are in the tail, and otherwise the page on which they begin.
func (p *past) find(after int) ([]event.Record, page) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.tail) > 0 && after >= p.pages[p.tailAt].after {
		return slices.Clip(p.tail[after-p.pages[p.tailAt].after:]), page{}
	}
	i, found := slices.BinarySearchFunc(p.pages, after, func(pg page, seq int) int { return cmp.Compare(pg.after, seq) })
	if !found {
		i--
	}
	return nil, p.pages[i]
}

// Shed frees all records but the last few, when readers are likely to have had them.
func (j *Journal) Shed() {
	j.past.mu.Lock()
	defer j.past.mu.Unlock()
	if len(j.past.tail) > 0 {
		j.past.shorten(pageSize)
	}
}

// Between yields the records after one Seq and through another, some at a time, and ends at its first error. This
// process must have read or written them. It needs no lock, and holds no file open while it yields.
func (j *Journal) Between(after, through int) iter.Seq2[[]event.Record, error] {
	return func(yield func([]event.Record, error) bool) {
		for seq := max(after, 0); seq < through; {
			records, err := j.next(seq, through)
			if !yield(records, err) || err != nil {
				return
			}
			seq += len(records)
		}
	}
}

// Shown is Between for a reader that only draws. If the file can no longer be read, one notice, marked as a gap,
// stands for the records that were on it, with the Seq of the last of them, and the rest follow.
func (j *Journal) Shown(after, through int) iter.Seq[[]event.Record] {
	return func(yield func([]event.Record) bool) {
		for seq := max(after, 0); seq < through; {
			records, err := j.next(seq, through)
			if err != nil {
				notice := event.Notice{Text: "Some of the conversation is not shown: " + err.Error() + ".", Gap: true}
				records = []event.Record{{Seq: j.past.beforeTail(through), Time: now(), Body: notice}}
			}
			seq = records[len(records)-1].Seq
			if !yield(records) {
				return
			}
		}
	}
}

// beforeTail is the Seq of the last record that is not in memory, or through if that is less.
func (p *past) beforeTail(through int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.tail) == 0 {
		return through
	}
	return min(p.pages[p.tailAt].after, through)
}

// next returns at least the record after a Seq, and none past through.
func (j *Journal) next(after, through int) ([]event.Record, error) {
	records, on := j.past.find(after)
	if len(records) > 0 {
		return slices.Clip(records[:min(len(records), through-after)]), nil
	}
	records, err := j.readPage(on, after, through)
	if _, bySystem := errors.AsType[*fs.PathError](err); bySystem && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("session %s cannot be read now (%w); try again", j.ID, err)
	}
	if err != nil {
		return nil, fmt.Errorf("session %s was deleted or changed since it was opened here (%w); open it again", j.ID, err)
	}
	return records, nil
}

func (j *Journal) readPage(on page, after, through int) (records []event.Record, _ error) {
	f, err := os.Open(j.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, on.end-on.start)
	if _, err := f.ReadAt(data, on.start); err != nil {
		return nil, err
	}
	seq := on.after
	for line := range bytes.Lines(data) {
		line = trim(line)
		if len(line) == 0 {
			continue
		}
		seq++
		if seq <= after || seq > through {
			continue
		}
		r, err := decode(line)
		if err != nil || r.Seq != seq {
			return nil, fmt.Errorf("record %d is no longer in its place", seq)
		}
		records = append(records, r)
	}
	if records == nil {
		return nil, io.ErrUnexpectedEOF
	}
	return records, nil
}
