package tool

import (
	"errors"
	"reflect"
	"sync"
)

// Kept holds what tools keep from one call to the next, such as programs that are
// still running. Its owner closes it when the session ends. The zero value is ready.
type Kept struct {
	mu     sync.Mutex
	items  map[reflect.Type]interface{ Close() }
	closed bool
}

// Keep returns the workspace's one T, which starts as the zero value and is closed
// with the session. A T must start nothing once it has been closed.
func Keep[T any, P interface {
	*T
	Close()
}](w *Workspace) (P, error) {
	k := w.Kept
	if k == nil {
		return nil, errors.New("nothing can be left running here, since there is no session to end it")
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return nil, errors.New("the session has ended")
	} else if k.items == nil {
		k.items = map[reflect.Type]interface{ Close() }{}
	}
	key := reflect.TypeFor[T]()
	if k.items[key] == nil {
		k.items[key] = P(new(T))
	}
	return k.items[key].(P), nil
}

// Close closes all that is kept, side by side, and waits for that.
func (k *Kept) Close() {
	k.mu.Lock()
	items := k.items
	k.items, k.closed = nil, true
	k.mu.Unlock()
	var closing sync.WaitGroup
	for _, item := range items {
		closing.Go(item.Close)
	}
	closing.Wait()
}
