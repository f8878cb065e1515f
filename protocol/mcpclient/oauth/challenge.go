package oauth

import (
	"context"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const maxScopes = 200 // that are kept of one server's challenges

// authPart matches a scheme, or a parameter with its value in quotes or bare.
var authPart = regexp.MustCompile(`([^\s,="]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)

// quotedPair matches a character that a backslash escapes in a value in quotes.
var quotedPair = regexp.MustCompile(`\\(.)`)

// challenge is what a WWW-Authenticate header says of the scheme Bearer.
type challenge struct {
	MetadataURL string   `json:"metadata_url,omitempty"`
	Scopes      []string `json:"scopes,omitempty"`
	lacksScope  bool
}

func challengeOf(header http.Header) (c challenge) {
	var scheme string
	for _, part := range authPart.FindAllStringSubmatch(strings.Join(header.Values("WWW-Authenticate"), ","), -1) {
		name, value := strings.ToLower(part[1]), quotedPair.ReplaceAllString(part[3], "$1")+part[4]
		switch {
		case part[2] == "":
			scheme = name
		case scheme != "bearer":
		case name == "resource_metadata":
			c.MetadataURL = value
		case name == "scope":
			c.Scopes = union(strings.Fields(value))
		case name == "error":
			c.lacksScope = value == "insufficient_scope"
		}
	}
	return c
}

// union joins lists of scopes, in their order.
func union(lists ...[]string) (all []string) {
	for _, scope := range slices.Concat(lists...) {
		if len(all) < maxScopes && !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return all
}

// remember keeps a challenge for the next sign-in.
func (a *Account) remember(ctx context.Context, c challenge) error {
	return a.locked(ctx, func(was record) error {
		r := was
		if c.lacksScope {
			r.ExtraScopes = union(r.ExtraScopes, c.Scopes)
			c = challenge{MetadataURL: c.MetadataURL}
		}
		if was.Challenge != nil && c.MetadataURL == "" {
			c.MetadataURL = was.Challenge.MetadataURL
		}
		if was.Challenge != nil && c.Scopes == nil {
			c.Scopes = was.Challenge.Scopes
		}
		r.Challenge = &c
		if reflect.DeepEqual(r, was) {
			return nil
		}
		return a.write(r)
	})
}
