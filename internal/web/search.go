package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

const (
	maxQuery   = 400 // characters
	maxResults = 10
)

var (
	errBlocked = errors.New("it blocked or rate-limited the search; " +
		"wait, or have the user choose another engine with the setting web.search")
	errUnknownFormat = errors.New("its answer is not a list of results, so it has blocked the search or changed its " +
		"format; the user can choose another engine with the setting web.search")
)

// bangWord matches a word that begins with "!".
var bangWord = regexp.MustCompile(`(^| )(![^ ]+)`)

// engine is a search service. Its parse returns no results only if the answer says that there are none.
type engine struct {
	name, url string
	post      bool
	params    url.Values // besides the query, which is q
	header    http.Header
	parse     func(body []byte) ([]result, error)
	denied    string // what to check when it refuses the request
	bangs     bool   // a word that begins with ! would send the search elsewhere
}

type result struct{ title, url, snippet string }

type searchArgs struct {
	Query string `json:"query"`
}

func (o Options) searchTool() *tool.Tool {
	spec := tool.Spec{
		Name: "web_search", Title: "Search the web", Kind: event.KindFetch, Risk: permissions.Read,
		Description: "Search the web for titles, URLs and snippets.",
		Needs: func([]string) error {
			if o.Search == "brave" && o.BraveKey == "" {
				return errors.New(`web.search is "brave", which needs a key; set BRAVE_API_KEY`)
			}
			return nil
		},
	}
	return tool.New(spec, func(_ context.Context, w *tool.Workspace, args searchArgs) (tool.Plan, error) {
		query := collapseSpace(args.Query)
		e := o.engine()
		u, err := parseURL(e.url)
		if err != nil {
			return tool.Plan{}, fmt.Errorf("the setting web.searxng_url: %w", err)
		}
		if query == "" || utf8.RuneCountInString(query) > maxQuery {
			return tool.Plan{}, fmt.Errorf("a query must have from 1 to %d characters; give a few words", maxQuery)
		}
		if err := checkSecrets(w.Secrets, query); err != nil {
			return tool.Plan{}, fmt.Errorf("the query: %w", err)
		}
		run := func(ctx context.Context, _ func(string)) (tool.Result, error) {
			results, err := o.search(ctx, e, *u, query)
			if err != nil {
				return tool.Result{}, err
			}
			if len(results) == 0 {
				return tool.Result{Text: e.name + " found no results."}, nil
			}
			var list []string
			for i, r := range results[:min(len(results), maxResults)] {
				title := w.Secrets.Mask(collapseSpace(r.title))
				snippet := w.Secrets.Mask(collapseSpace(r.snippet))
				entry := fmt.Sprintf("%d. %.200s\n%s\n%.500s", i+1, title, collapseSpace(r.url), snippet)
				list = append(list, strings.TrimSpace(entry))
			}
			return tool.Result{Text: untrusted(strings.Join(list, "\n\n"))}, nil
		}
		return tool.Plan{Action: sendAction("Search "+e.name+" for", query, u), Run: run}, nil
	})
}

func (o Options) search(ctx context.Context, e engine, u url.URL, query string) ([]result, error) {
	if o.Search == "searxng" {
		o.AllowPrivate = []string{u.Hostname()}
	}
	if e.bangs {
		query = bangWord.ReplaceAllString(query, `$1'$2'`)
	}
	e.params.Set("q", query)
	method, form := http.MethodGet, ""
	if e.post {
		method, form = http.MethodPost, e.params.Encode()
	} else {
		u.RawQuery = e.params.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), strings.NewReader(form))
	if err != nil {
		return nil, err
	}
	req.Header = e.header
	resp, err := o.send(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	code := resp.StatusCode
	denied := code == http.StatusUnauthorized || code == http.StatusForbidden || code == http.StatusUnprocessableEntity
	switch {
	case denied && e.denied != "":
		return nil, fmt.Errorf("%s answered %s; %s", e.name, status(resp), e.denied)
	case code == http.StatusAccepted, // DuckDuckGo's status for a blocked search
		code == http.StatusForbidden, code == http.StatusTooManyRequests:
		return nil, fmt.Errorf("%s answered %s: %w", e.name, status(resp), errBlocked)
	case code != http.StatusOK:
		return nil, fmt.Errorf("%s answered %s; try again later, or have the user check the [web] settings",
			e.name, status(resp))
	}
	body, err := readBody(resp)
	if err != nil {
		return nil, err
	}
	all, err := e.parse(body)
	var results []result
	for _, r := range all {
		if len(r.url) <= maxURL && (strings.HasPrefix(r.url, "https://") || strings.HasPrefix(r.url, "http://")) {
			results = append(results, r)
		}
	}
	if len(all) > 0 && results == nil {
		err = errUnknownFormat
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.name, err)
	}
	return results, nil
}
