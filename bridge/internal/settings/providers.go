package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/durable"
)

// Offline is the name of the built-in router.
const Offline = "offline"

// Provider is a server of models.
type Provider struct {
	Name    string
	Title   string
	BaseURL string
	KeyVar  string // empty for a local server, which needs no key
	Key     string
	Default string // the model to use when none is named; empty for the first that it lists
}

// Ready reports whether the provider has the key that it needs, if it needs one.
func (p Provider) Ready() bool { return p.Key != "" || p.Default == "" }

func providers() []Provider {
	openai := Provider{"openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "", "gpt-5.5"}
	if base := os.Getenv("OPENAI_BASE_URL"); base != "" {
		openai.Title, openai.BaseURL, openai.Default = "The server at OPENAI_BASE_URL", base, ""
	}
	return []Provider{
		openai,
		{"anthropic", "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "", "claude-sonnet-5-5"},
		{"gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "", "gemini-flash-latest"},
		{"openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "", "openrouter/auto"},
		{"groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "", "openai/gpt-oss-120b"},
		{"ollama", "Ollama", localURL(os.Getenv("OLLAMA_HOST"), "11434"), "", "", ""},
		{"llamacpp", "llama.cpp", localURL(os.Getenv("LLAMACPP_HOST"), "8080"), "", "", ""},
	}
}

// localURL completes a host as Ollama's own client does: the scheme and the port may be left out.
func localURL(host, port string) string {
	if host = strings.TrimRight(strings.TrimSpace(host), "/"); !strings.Contains(host, "://") {
		if u, err := url.Parse("http://" + host); err == nil {
			name := u.Hostname()
			if ip := net.ParseIP(name); name == "" || ip != nil && ip.IsUnspecified() {
				name = "localhost"
			}
			host = "http://" + net.JoinHostPort(name, cmp.Or(u.Port(), port)) + u.Path
		}
	}
	return strings.TrimSuffix(host, "/v1") + "/v1"
}

// Providers lists the providers in the order they are tried, each with its key.
// The stored keys are read anew, since "tenon login" may have run meanwhile.
func (s *Settings) Providers() ([]Provider, error) {
	login, err := s.Login()
	all := providers()
	for i, p := range all {
		if all[i].Key = strings.TrimSpace(os.Getenv(p.KeyVar)); all[i].Key == "" && login.Keys[p.Name].BaseURL == p.BaseURL {
			all[i].Key = login.Keys[p.Name].Key
		}
		s.Secrets.Add(all[i].Key, login.Keys[p.Name].Key)
	}
	return all, err
}

// Login is what "tenon login" stored.
type Login struct {
	Model string               `json:"model,omitempty"`
	Keys  map[string]StoredKey `json:"keys,omitempty"` // by provider
}

// StoredKey is sent only to the server that it was entered for.
type StoredKey struct {
	Key     string `json:"key"`
	BaseURL string `json:"base_url"`
}

func (s *Settings) loginFile() string { return filepath.Join(s.ConfigDir, "login.json") }

// Login reads the stored sign-in, which is empty if there is none.
func (s *Settings) Login() (login Login, err error) {
	data, err := readSmall(s.loginFile())
	if err == nil && data != nil && json.Unmarshal(data, &login) != nil {
		err = fmt.Errorf(`%s is damaged; run "tenon logout", then "tenon login"`, s.loginFile())
	}
	return login, err
}

// SaveLogin stores the model to use, and the key of p if it has one.
func (s *Settings) SaveLogin(model string, p Provider) error {
	login, err := s.Login()
	if err != nil {
		return err
	}
	if login.Model = model; p.Key != "" {
		if login.Keys == nil {
			login.Keys = map[string]StoredKey{}
		}
		login.Keys[p.Name] = StoredKey{p.Key, p.BaseURL}
	}
	return writeJSON(s.loginFile(), login)
}

// Logout forgets the stored keys and model.
func (s *Settings) Logout() error {
	if err := os.Remove(s.loginFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func writeJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(path, append(data, '\n'))
}
