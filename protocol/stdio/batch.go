package stdio

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
)

const maxBatch = 100 // messages, whose responses are all held until the last

// AcceptBatches says whether a line may hold an array of messages, which at first it may not.
// Their responses leave as one array, once each handler and what it started
// with Request.Go have returned. A later reply is lost.
func (c *Conn) AcceptBatches(accept bool) { c.batches.Store(accept) }

// batch gathers the responses to the messages of one line.
type batch struct {
	handlers sync.WaitGroup

	mu        sync.Mutex
	responses [][]byte
}

func (b *batch) write(line []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.responses = append(b.responses, bytes.TrimSpace(line))
}

// receiveBatch takes a line that is known to be a JSON array.
func (c *Conn) receiveBatch(line []byte, handle func(*Request)) {
	var members []json.RawMessage
	dec := json.NewDecoder(bytes.NewReader(line))
	for _, err := dec.Token(); err == nil && dec.More() && len(members) <= maxBatch; {
		members = append(members, nil)
		err = dec.Decode(&members[len(members)-1])
	}
	if len(members) == 0 || len(members) > maxBatch {
		c.refuse(c.out, nil, Errorf(InvalidRequest, "a batch must hold from 1 to %d messages", maxBatch), len(line))
		return
	}
	b := &batch{}
	for _, member := range members {
		c.dispatch(frame{line: member}, b, &b.handlers, handle)
	}
	c.handlers.Go(func() {
		b.handlers.Wait()
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.responses) > 0 {
			c.out.write(slices.Concat([]byte("["), bytes.Join(b.responses, []byte(",")), []byte("]\n")))
		}
	})
}
