package assemble

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/bridge/internal/environ"
	"github.com/tenon/tenon/bridge/internal/keycommand"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol"
	"github.com/tenon/tenon/protocol/provider"
)

// probeTimeout is for a local server, while the user waits.
const probeTimeout = 2 * time.Second

// ErrSignIn is wrapped by the error for a model that needs a key, or for there being no model at all.
var ErrSignIn = errors.New(`run "tenon login"`)

// Models is the models that the user's settings and login give. It is safe for concurrent use.
type Models struct {
	settings *settings.Settings
	named    *protocol.Models
	keys     *keycommand.Runner
}

// NewModels asks no server until it is used.
func NewModels(s *settings.Settings) *Models {
	m := &Models{settings: s, keys: &keycommand.Runner{Dir: s.ConfigDir, Environ: environ.New(s), Secrets: s.Secrets}}
	m.named = &protocol.Models{Providers: m.Providers, Overrides: s.ModelFacts()}
	return m
}

// Providers is that of the settings, with each key_command ready to run.
func (m *Models) Providers() ([]provider.Provider, error) {
	all, err := m.settings.Providers()
	for i, p := range all {
		if p.KeyCommand != "" {
			all[i].Token = func(ctx context.Context, refused string) (string, error) {
				return m.keys.Key(ctx, p.KeyCommand, refused)
			}
		}
	}
	return all, err
}

// Get returns the model of a name.
func (m *Models) Get(name string) (model.Model, error) {
	found, err := m.named.Get(name)
	return found, adviseSignIn(err)
}

// Describe is what is known of the model of a name, which may be nothing.
func (m *Models) Describe(ctx context.Context, name string) model.Info {
	found, _ := m.Get(name) // a prompt reports the error
	return model.InfoOf(ctx, found)
}

// Embed returns a vector for each text, from the embedding model of a name.
func (m *Models) Embed(ctx context.Context, name string, texts []string) ([][]float32, error) {
	vectors, err := m.named.Embed(ctx, name, texts)
	return vectors, adviseSignIn(err)
}

// adviseSignIn adds the other way to give a key to an error that asks for one.
func adviseSignIn(err error) error {
	if errors.Is(err, protocol.ErrNoKey) || errors.Is(err, protocol.ErrNoAddress) {
		return fmt.Errorf("%w or %w", err, ErrSignIn)
	}
	return err
}

// Check reports why a model cannot be used, as far as that is known without asking its server.
func (m *Models) Check(name string) error {
	_, err := m.Get(name)
	return err
}

func (m *Models) isLocal(name string) bool {
	p, _, err := m.named.Find(name)
	return err == nil && p.Keyless
}

// probe asks the servers that need no key side by side, so that a silent one does not use up the time of the rest.
func (m *Models) probe(providers []provider.Provider) map[string]*protocol.Listing {
	listings := map[string]*protocol.Listing{}
	for _, p := range providers {
		if p.Keyless {
			listings[p.Name] = m.named.Probe(p)
		}
	}
	return listings
}

// Discover finds a model when none is named: the one that the user signed in to,
// then a key in the environment, then a local server, then the offline router if
// the user chose that.
func (m *Models) Discover(ctx context.Context) (string, error) {
	login, err := m.settings.Credentials().Read()
	if err != nil {
		return "", err
	}
	if login.Model != provider.Offline && m.Check(login.Model) == nil {
		return login.Model, nil
	}
	all, _ := m.Providers() // whose error is the one above
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	local := sync.OnceValue(func() map[string]*protocol.Listing { return m.probe(all) })
	for _, p := range all {
		var listing *protocol.Listing
		switch {
		case !p.Ready(), p.Cloud == provider.Vertex: // many have a project set who do not mean it to pay for a model
			continue
		case p.Default != "":
			return p.Name + "/" + p.Default, nil
		case p.Keyless:
			listing = local()[p.Name]
		default:
			listing = m.named.Probe(p)
		}
		if models := listing.Wait(ctx); len(models) > 0 {
			return p.Name + "/" + models[0].ID, nil
		}
	}
	if login.Model == provider.Offline {
		return provider.Offline, nil
	}
	const advice = "set a key such as OPENAI_API_KEY, start Ollama or llama.cpp"
	return "", fmt.Errorf("no model is set up; %s, or %w", advice, ErrSignIn)
}

// Choices lists the models for a picker: those that the settings name, and those
// that the providers of these and of current have listed by the time ctx ends.
func (m *Models) Choices(ctx context.Context, current string) []string {
	return m.choices(current, func(l *protocol.Listing) []model.Info { return l.Wait(ctx) })
}

// Cached is Choices without the wait: it has only the lists that have come already.
func (m *Models) Cached(current string) []string {
	return m.choices(current, (*protocol.Listing).Cached)
}

func (m *Models) choices(current string, modelsOf func(*protocol.Listing) []model.Info) []string {
	login, _ := m.settings.Credentials().Read() // a damaged one is reported when a model is needed
	all, _ := m.Providers()
	names := append(m.settings.NamedModels(), login.Model)
	names = slices.DeleteFunc(names, func(name string) bool { return m.Check(name) != nil })
	names = append(names, current)

	listings := map[string]*protocol.Listing{}
	for _, p := range all {
		if p.Ready() && inUse(p, names) {
			listings[p.Name] = m.named.List(p)
		}
	}
	for providerName, listing := range listings {
		for _, listed := range modelsOf(listing) {
			names = append(names, providerName+"/"+listed.ID)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == provider.Offline })
	slices.Sort(names)
	return append(slices.Compact(names), provider.Offline)
}

// inUse reports whether the user has given a provider a key, or has named one of its models.
func inUse(p provider.Provider, names []string) bool {
	return p.Key != "" || slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, p.Name+"/") })
}

// Offered asks every provider that has its key for its models, and says why any
// could not be asked. A local server that is not running is no problem.
func (m *Models) Offered(ctx context.Context) (offered []model.Info, remarks []string) {
	all, err := m.Providers()
	if err != nil {
		remarks = append(remarks, err.Error())
	}
	all = slices.DeleteFunc(all, func(p provider.Provider) bool { return !p.Ready() })
	listings := map[string]*protocol.Listing{}
	for _, p := range all {
		listings[p.Name] = m.named.List(p)
	}
	for _, p := range all {
		listing := listings[p.Name]
		for _, listed := range listing.Wait(ctx) {
			info := m.named.Info(ctx, p, listed.ID)
			info.ID = p.Name + "/" + listed.ID
			offered = append(offered, info)
		}
		expected := p.KeyCommand != "" || inUse(p, m.settings.NamedModels())
		if ctx.Err() == nil && listing.Err() != nil && expected {
			remarks = append(remarks, fmt.Sprintf("%s could not be asked: %v", p.Name, listing.Err()))
		}
	}
	last := "Figures are the provider's own, or else from a table dated " + protocol.KnownAsOf() +
		"; config.toml overrides both."
	if len(offered) == 0 {
		last = fmt.Sprintf("No model was found; set a key such as OPENAI_API_KEY, start a local server, or %v.", ErrSignIn)
	}
	return offered, append(remarks, last)
}
