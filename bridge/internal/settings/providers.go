package settings

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Offline is the name of the built-in router.
const Offline = "offline"

// API is a wire that a provider speaks.
type API string

// The wires.
const (
	Chat      API = "chat"
	Responses API = "responses"
	Anthropic API = "anthropic"
	Gemini    API = "gemini"
	Ollama    API = "ollama"
)

// Provider is a server of models.
type Provider struct {
	Name    string
	Title   string
	API     API
	BaseURL string
	URLVar  string // that may give BaseURL
	Headers map[string]string
	KeyVar  string
	Key     string
	Keyless bool   // it may be used with no key
	Default string // the model to use when none is named; empty for the first that it lists
}

// Ready reports whether the provider has the key that it needs, if it needs one.
func (p Provider) Ready() bool { return p.Key != "" || p.Keyless }

// KeyInVariable reports whether p's key is from the environment, which comes before a stored one.
func (s *Settings) KeyInVariable(p Provider) bool {
	return strings.TrimSpace(os.Getenv(p.KeyVar)) != ""
}

// AddressFrom names the setting that changes p's address.
func (s *Settings) AddressFrom(p Provider) string {
	if p.URLVar != "" && s.user.Providers[p.Name].BaseURL == "" {
		return p.URLVar
	}
	return fmt.Sprintf("base_url under [%s] in %s", key{"providers", p.Name}, s.UserFile())
}

// providerEntry adds a provider, or changes a preset.
type providerEntry struct {
	API     API               `toml:"api"`
	BaseURL string            `toml:"base_url"`
	KeyEnv  string            `toml:"key_env"`
	Headers map[string]string `toml:"headers"`
}

// check names the field that is wrong, if it is one of them.
func (e providerEntry) check(name string) (field string, err error) {
	u, err := url.Parse(e.BaseURL)
	switch isPreset := slices.ContainsFunc(presets(), func(p Provider) bool { return p.Name == name }); {
	case name == "" || name == Offline || strings.Contains(name, "/"):
		return "", fmt.Errorf("a provider cannot be called %q; choose a name with no slash", name)
	case !slices.Contains([]API{"", Chat, Responses, Anthropic, Gemini, Ollama}, e.API):
		return "api", fmt.Errorf("provider %q: there is no api %q; use chat, responses, anthropic, gemini or ollama", name, e.API)
	case (e.BaseURL != "" || !isPreset) && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https"):
		return "base_url", fmt.Errorf("provider %q needs a base_url such as http://localhost:8080/v1", name)
	}
	return "", nil
}

func presets() []Provider {
	hosted := func(name, title string, api API, base, model string) Provider {
		return Provider{Name: name, Title: title, API: api, BaseURL: base, KeyVar: strings.ToUpper(name) + "_API_KEY", Default: model}
	}
	local := func(name, title string, api API, port string) Provider {
		variable := strings.ToUpper(name) + "_HOST"
		base := localURL(os.Getenv(variable), port)
		if api == Chat {
			base += "/v1"
		}
		return Provider{Name: name, Title: title, API: api, BaseURL: base, URLVar: variable, Keyless: true}
	}
	openai := hosted("openai", "OpenAI", Responses, "https://api.openai.com/v1", "gpt-6.2-sol")
	if base := os.Getenv("OPENAI_BASE_URL"); base != "" {
		openai.URLVar = "OPENAI_BASE_URL"
		openai.Title, openai.API, openai.BaseURL, openai.Default, openai.Keyless = "The server at OPENAI_BASE_URL", Chat, base, "", true
	}
	return []Provider{
		openai,
		hosted("anthropic", "Anthropic", Anthropic, "https://api.anthropic.com/v1", "claude-sonnet-5-5"),
		hosted("gemini", "Gemini", Gemini, "https://generativelanguage.googleapis.com/v1beta", "gemini-3.8-flash"),
		hosted("openrouter", "OpenRouter", Chat, "https://openrouter.ai/api/v1", "openrouter/auto"),
		hosted("groq", "Groq", Chat, "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
		hosted("deepseek", "DeepSeek", Chat, "https://api.deepseek.com/v1", "deepseek-v4-pro"),
		hosted("mistral", "Mistral", Chat, "https://api.mistral.ai/v1", "mistral-medium-latest"),
		local("ollama", "Ollama", Ollama, "11434"), local("llamacpp", "llama.cpp", Chat, "8080"),
		local("lmstudio", "LM Studio", Chat, "1234"), local("vllm", "vLLM", Chat, "8000"),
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
	return strings.TrimSuffix(host, "/v1")
}

// Providers lists the providers in the order they are tried, each with its key.
// The stored keys are read anew, since "tenon login" may have run meanwhile.
func (s *Settings) Providers() ([]Provider, error) {
	all := presets()
	for _, name := range slices.Sorted(maps.Keys(s.user.Providers)) {
		entry, i := s.user.Providers[name], slices.IndexFunc(all, func(p Provider) bool { return p.Name == name })
		if i < 0 {
			i, all = len(all), append(all, Provider{Name: name, Title: name, API: Chat, Keyless: entry.KeyEnv == ""})
		}
		p := &all[i]
		p.API, p.BaseURL, p.KeyVar, p.Headers = cmp.Or(entry.API, p.API), cmp.Or(entry.BaseURL, p.BaseURL), cmp.Or(entry.KeyEnv, p.KeyVar), entry.Headers
		s.AddSecrets(entry.Headers)
	}
	login, err := s.Login()
	for i, p := range all {
		if all[i].Key = strings.TrimSpace(os.Getenv(p.KeyVar)); all[i].Key == "" && login.Keys[p.Name].BaseURL == p.BaseURL {
			all[i].Key = login.Keys[p.Name].Key
		}
		s.Secrets.Add(all[i].Key, login.Keys[p.Name].Key)
	}
	return all, err
}
