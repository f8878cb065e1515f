package settings

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

const braveKeyVar = "BRAVE_API_KEY"

// Web is the settings of the web tools.
type Web struct {
	Search       string   `toml:"search"`
	SearXNGURL   string   `toml:"searxng_url"`
	AllowPrivate []string `toml:"allow_private"`
	UseProxy     bool     `toml:"use_proxy"`
}

// Web is the user's. A trusted project can add to AllowPrivate.
func (s *Settings) Web() Web { return s.user.Web }

// BraveKey is the key to Brave's search, or "".
func (s *Settings) BraveKey() string { return strings.TrimSpace(os.Getenv(braveKeyVar)) }

func (s *Settings) webValues() []Value {
	if s.BraveKey() == "" {
		return nil
	}
	return []Value{{"web.search.key", Hidden, "variable", braveKeyVar, 0, InForce}}
}

func (w Web) check(note func(error, ...string)) {
	if !slices.Contains([]string{"", "duckduckgo", "searxng", "brave"}, w.Search) {
		note(fmt.Errorf("web.search is %.80q; it must be duckduckgo, searxng or brave", w.Search), "web", "search")
	}
	switch u, err := url.Parse(w.SearXNGURL); {
	case w.SearXNGURL == "" && w.Search == "searxng":
		note(errors.New(`SearXNG needs its address; add one such as searxng_url = "http://localhost:8888"`), "web", "search")
	case w.SearXNGURL == "":
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(w.SearXNGURL, "?#"):
		note(errors.New(`web.searxng_url must be an address such as "http://localhost:8888", with no user or query`), "web", "searxng_url")
	case w.Search == "": // or queries meant for the user's own server would go to DuckDuckGo
		note(errors.New(`web.searxng_url is not used by itself; add search = "searxng"`), "web", "searxng_url")
	}
	for _, host := range w.AllowPrivate {
		if _, err := netip.ParseAddr(host); err != nil && !regexp.MustCompile(`^([\w-]+(\.[\w-]+)*|\[[0-9a-fA-F:]+\])(:\d{1,5})?$`).MatchString(host) {
			note(fmt.Errorf(`web.allow_private has %.80q; write a host, with a port or without, such as "localhost:3000"`, host), "web", "allow_private")
		}
	}
}
