package tool

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"
)

const (
	cacheLife    = time.Minute
	cacheEntries = 64
)

// Cache holds the recent results of tools whose Spec says Cached. Any changing call
// in a workspace that shares it empties it. The zero value is ready, and nil keeps nothing.
type Cache struct {
	mu      sync.Mutex
	results map[string]cached
	changes int // so that a result which a change overtook is not kept
}

type cached struct {
	Result
	at time.Time
}

func (c *Cache) empty() {
	if c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.results, c.changes = nil, c.changes+1
	}
}

// serving is run, unless the same call has just succeeded.
func (c *Cache) serving(run RunFunc, dir, tool string, args json.RawMessage) RunFunc {
	if c == nil {
		return run
	}
	fields, _ := object(args)                         // the call was prepared from them
	call, _ := json.Marshal([]any{dir, tool, fields}) // which sorts the keys
	return func(ctx context.Context, show func(string)) (Result, error) {
		began := time.Now()
		c.mu.Lock()
		maps.DeleteFunc(c.results, func(_ string, r cached) bool { return began.Sub(r.at) >= cacheLife })
		hit, found := c.results[string(call)]
		changes := c.changes
		c.mu.Unlock()
		if found {
			return hit.Result, nil
		}
		result, err := run(ctx, show)
		c.mu.Lock()
		defer c.mu.Unlock()
		if err == nil && !result.Failed && changes == c.changes && len(c.results) < cacheEntries {
			if c.results == nil {
				c.results = map[string]cached{}
			}
			c.results[string(call)] = cached{result, began}
		}
		return result, err
	}
}
