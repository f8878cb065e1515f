package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/bridge/internal/credentials"
	"github.com/tenon/tenon/protocol/provider"
)

const (
	maxIdleSeconds = 24 * 60 * 60
	// gcloudToken gives Vertex its key, unless the user has named another way.
	gcloudToken = "gcloud auth print-access-token"
)

// providerEntry adds a provider, or changes a preset.
type providerEntry struct {
	API         provider.API      `toml:"api"`
	BaseURL     string            `toml:"base_url"`
	KeyEnv      string            `toml:"key_env"`
	KeyCommand  string            `toml:"key_command"`
	KeyHeader   string            `toml:"key_header"`
	Headers     map[string]string `toml:"headers"`
	Body        map[string]any    `toml:"body"`
	IdleTimeout int               `toml:"idle_timeout_seconds"`
}

func (e providerEntry) check(name string, note noteFunc) {
	isPreset := indexOfProvider(provider.Presets(), name) >= 0
	u, err := url.Parse(e.BaseURL)
	isAddress := err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	switch {
	case name == "" || name == provider.Offline || strings.Contains(name, "/"):
		note(fmt.Errorf("a provider cannot be called %q; choose a name with no slash", name), "providers", name)
	case e.API != "" && !slices.Contains(provider.APIs(), e.API):
		note(fmt.Errorf("provider %q: there is no api %q; use %s", name, e.API, apiNames()), "providers", name, "api")
	case !isAddress && (e.BaseURL != "" || !isPreset):
		err := fmt.Errorf("provider %q needs a base_url such as http://localhost:8080/v1", name)
		note(err, "providers", name, "base_url")
	case e.KeyEnv != "" && e.KeyCommand != "":
		note(fmt.Errorf("provider %q has key_env and key_command; keep one", name), "providers", name, "key_command")
	case e.IdleTimeout > maxIdleSeconds:
		err := fmt.Errorf("idle_timeout_seconds must be from 1 to %d", maxIdleSeconds)
		note(err, "providers", name, "idle_timeout_seconds")
	}
	note(checkBody(e.Body), "providers", name, "body")
}

// checkBody refuses extra fields that cannot be sent.
func checkBody(body map[string]any) error {
	if _, err := json.Marshal(body); err != nil {
		return errors.New("body holds nan or inf, which JSON lacks; use a number")
	}
	return nil
}

// apiNames gives "a, b or c".
func apiNames() string {
	var names []string
	for _, api := range provider.APIs() {
		names = append(names, string(api))
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

func indexOfProvider(all []provider.Provider, name string) int {
	return slices.IndexFunc(all, func(p provider.Provider) bool { return p.Name == name })
}

// Providers lists the providers in the order they are tried, each with its key, which is masked from then on.
// The stored keys are read anew, since "tenon login" may have run meanwhile. If they cannot be,
// the error comes with the list.
func (s *Settings) Providers() ([]provider.Provider, error) {
	all := provider.Presets()
	for _, name := range slices.Sorted(maps.Keys(s.user.Providers)) {
		if indexOfProvider(all, name) < 0 {
			entry := s.user.Providers[name]
			added := provider.Provider{Name: name, Title: name, API: provider.APIAt(entry.BaseURL)}
			added.Keyless = entry.KeyEnv == "" && entry.KeyCommand == ""
			all = append(all, added)
		}
	}
	login, err := s.Credentials().Read()
	for i := range all {
		p := &all[i]
		entry, stored := s.user.Providers[p.Name], login.Keys[p.Name]
		s.AddSecrets(p.Headers)
		s.AddSecrets(entry.Headers)
		entry.change(p)
		entry.findKey(p, stored)
		p.ModelBodies = s.modelBodies(p.Name)
		s.Secrets.Add(p.Key, stored.Key)
	}
	return all, err
}

// change gives a provider what its entry says.
func (e providerEntry) change(p *provider.Provider) {
	headers := map[string]string{}
	if e.BaseURL == "" || provider.Host(e.BaseURL) == provider.Host(p.BaseURL) {
		// The environment's headers may hold a key, and are for the server that it names.
		for name, value := range p.Headers {
			headers[http.CanonicalHeaderKey(name)] = value
		}
	}
	for name, value := range e.Headers {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	p.Headers = headers
	if p.Name == "openai" && p.URLVar != "" && e.BaseURL != "" {
		p.API = provider.APIAt(e.BaseURL) // and not that of the variable's address
	}
	p.API = cmp.Or(e.API, p.API)
	p.BaseURL = cmp.Or(e.BaseURL, p.BaseURL)
	p.Body = e.Body
	p.IdleTimeout = time.Duration(e.IdleTimeout) * time.Second
	if e.KeyEnv != "" || e.KeyCommand != "" {
		if p.Cloud == "" && e.KeyEnv != p.KeyVar {
			p.KeyHeader = "" // which went with the preset's variable
		}
		p.KeyVar, p.OtherKeyVars, p.KeyHost = e.KeyEnv, nil, ""
		p.KeyCommand = e.KeyCommand
	}
	if p.Cloud != "" && e.KeyCommand != "" {
		p.KeyHeader = provider.Authorization // Azure takes a token there, and only its own keys in Api-Key
	}
	p.KeyHeader = cmp.Or(e.KeyHeader, p.KeyHeader)
}

// findKey gives a provider the environment's key, or else the one that was stored for its address.
// A cloud's stored address comes before a region or a project that the environment names with no key.
func (e providerEntry) findKey(p *provider.Provider, stored credentials.Key) {
	if p.Cloud != "" && e.BaseURL == "" && (p.BaseURL == "" || p.EnvKey() == "" && p.KeyHost == "") {
		p.BaseURL = cmp.Or(stored.BaseURL, p.BaseURL)
	}
	p.Key = p.EnvKey()
	if p.Key == "" && p.KeyCommand == "" && stored.BaseURL == p.BaseURL {
		p.Key = stored.Key
	}
	// gcloud's token opens the whole account, so a gateway gets it only if the entry names that command itself.
	atGateway := e.BaseURL != "" && !strings.HasSuffix(provider.Host(e.BaseURL), ".googleapis.com")
	if p.Cloud == provider.Vertex && p.Key == "" && e.KeyEnv == "" && !atGateway {
		p.KeyCommand = cmp.Or(p.KeyCommand, gcloudToken)
	}
}

// SetsAddress reports whether the user's file gives a provider its address.
func (s *Settings) SetsAddress(p provider.Provider) bool {
	return s.user.Providers[p.Name].BaseURL != ""
}

// AddressFrom names the setting that changes p's address.
func (s *Settings) AddressFrom(p provider.Provider) string {
	if p.URLVar != "" && !s.SetsAddress(p) {
		return p.URLVar
	}
	return fmt.Sprintf("base_url under [%s] in %s", key{"providers", p.Name}, s.UserFile())
}
