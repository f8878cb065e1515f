package assemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/offline"
	"github.com/tenon/tenon/protocol/openai"
)

const (
	listPatience  = 10 * time.Second
	probePatience = 2 * time.Second // for a local server, while the user waits
)

// ErrSignIn is wrapped by the error for a model that needs a key, or for there being no model at all.
var ErrSignIn = errors.New(`run "tenon login"`)

// Models turns names into models. It is safe for concurrent use.
type Models struct {
	settings *settings.Settings

	mu       sync.Mutex
	listings map[string]*listing // by provider
}

// listing is a provider's answer to "which models do you have".
type listing struct {
	done   chan struct{}
	models []model.Info
}

// Client reaches a provider's model.
func Client(p settings.Provider, name string) *openai.Client {
	return &openai.Client{BaseURL: p.BaseURL, Key: p.Key, Model: name}
}

// Check reports why a model cannot be used, as far as that is known without asking its server.
func (m *Models) Check(name string) error {
	if name == settings.Offline {
		return nil
	}
	_, _, err := m.find(name)
	return err
}

func (m *Models) find(name string) (p settings.Provider, id string, err error) {
	all, err := m.settings.Providers()
	if err != nil {
		return p, "", err
	}
	provider, id, _ := strings.Cut(name, "/")
	i := slices.IndexFunc(all, func(p settings.Provider) bool { return p.Name == provider })
	if i < 0 || id == "" {
		var names []string
		for _, p := range all {
			names = append(names, p.Name)
		}
		return p, "", fmt.Errorf("model %.200q: name it as PROVIDER/MODEL or %q; the providers are %s", name, settings.Offline, strings.Join(names, ", "))
	}
	if p = all[i]; !p.Ready() {
		return p, "", fmt.Errorf("model %q has no key; set %s or %w", name, p.KeyVar, ErrSignIn)
	}
	return p, id, nil
}

func (m *Models) get(name string) (model.Model, error) {
	if name == settings.Offline {
		return offline.Router{}, nil
	}
	p, id, err := m.find(name)
	if err != nil {
		return nil, err
	}
	return metered{Client(p, id), m.settings.Models[name], m.list(p, false)}, nil
}

// list asks a provider for its models, once unless again is set.
func (m *Models) list(p settings.Provider, again bool) *listing {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l := m.listings[p.Name]; l != nil && (!again || !l.failed()) {
		return l
	}
	l := &listing{done: make(chan struct{})}
	m.listings[p.Name] = l
	go func() {
		defer close(l.done)
		ctx, cancel := context.WithTimeout(context.Background(), listPatience)
		defer cancel()
		l.models, _ = Client(p, "").List(ctx) // a server with no list can still be used by name
	}()
	return l
}

func (l *listing) failed() bool {
	select {
	case <-l.done:
		return len(l.models) == 0
	default:
		return false
	}
}

// wait returns the models, or none if ctx ends before they come.
func (l *listing) wait(ctx context.Context) []model.Info {
	select {
	case <-l.done:
	case <-ctx.Done():
	}
	select {
	case <-l.done:
		return l.models
	default:
		return nil
	}
}

// Discover finds a model when none is named: the one that the user signed in to,
// then a key in the environment, then a local server, then the offline router if
// the user chose that.
func (m *Models) Discover(ctx context.Context) (string, error) {
	login, err := m.settings.Login()
	if err != nil {
		return "", err
	}
	if login.Model != settings.Offline && m.Check(login.Model) == nil {
		return login.Model, nil
	}
	all, _ := m.settings.Providers() // whose error is the one above
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	for _, p := range all {
		if p.Default != "" && p.Ready() {
			return p.Name + "/" + p.Default, nil
		} else if p.Default == "" {
			if models := m.list(p, true).wait(ctx); len(models) > 0 {
				return p.Name + "/" + models[0].ID, nil
			}
		}
	}
	if login.Model == settings.Offline {
		return settings.Offline, nil
	}
	return "", fmt.Errorf("no model is set up; set a key such as OPENAI_API_KEY, start Ollama or llama.cpp, or %w", ErrSignIn)
}

// Choices lists the models for a picker: those that the settings name, and those
// that the providers of these and of current have listed by the time ctx ends.
func (m *Models) Choices(ctx context.Context, current string) []string {
	login, _ := m.settings.Login() // a damaged one is reported when a model is needed
	all, _ := m.settings.Providers()
	names := append(m.settings.Named(), login.Model)
	names = append(slices.DeleteFunc(names, func(name string) bool { return m.Check(name) != nil }), current)
	listings := map[string]*listing{}
	for _, p := range all {
		if p.Key != "" || p.Ready() && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, p.Name+"/") }) {
			listings[p.Name] = m.list(p, false)
		}
	}
	for provider, l := range listings {
		for _, listed := range l.wait(ctx) {
			names = append(names, provider+"/"+listed.ID)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == settings.Offline })
	slices.Sort(names)
	return append(slices.Compact(names), settings.Offline)
}

// metered adds a model's window and price to its usage.
type metered struct {
	client  *openai.Client
	facts   settings.ModelFacts
	listing *listing
}

func (m metered) Stream(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		for chunk, err := range m.client.Stream(ctx, req) {
			if reply := chunk.Reply; reply != nil && reply.Usage.Input > 0 {
				u := &reply.Usage
				u.Window = cmp.Or(m.facts.Window, m.listedWindow())
				u.Cost = cmp.Or((float64(u.Input)*m.facts.InputPrice+float64(u.Output)*m.facts.OutputPrice)/1e6, u.Cost)
			}
			if !yield(chunk, err) {
				return
			}
		}
	}
}

func (m metered) listedWindow() int {
	models := m.listing.wait(Now())
	for _, listed := range models {
		if listed.ID == m.client.Model || len(models) == 1 { // llama.cpp serves its one model under any name
			return listed.Window
		}
	}
	return 0
}

// Now is a context that has ended, for taking what is known without waiting.
func Now() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}
