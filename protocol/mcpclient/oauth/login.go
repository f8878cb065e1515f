package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
)

const (
	loginTimeout = 10 * time.Minute
	offlineScope = "offline_access" // without which some servers give no refresh token
)

// ErrNotAsked says that nothing shows a server to have a sign-in.
var ErrNotAsked = errors.New("it asks for no sign-in")

// Client is what the user has set for signing in. With no ID, tenon registers itself.
type Client struct {
	ID          string // of a client that the user registered, or the URL of a client metadata document
	Secret      string
	SecretVar   string   // that the secret is from, if the client has one
	RedirectURL string   // on this machine; "" is any free port
	Scopes      []string // in place of those that the server names
}

// Login is a sign-in that waits for the user's browser. Wait must be called, to end it.
type Login struct {
	URL string // for the user to open

	account  *Account
	redirect *redirect
	handler  *transport.OAuthHandler
	tokens   *transport.MemoryTokenStore
	verifier string
	grant    grant
}

// Begin starts a sign-in. It goes by the challenges that requests through HTTPClient have met, so try one first.
func (a *Account) Begin(ctx context.Context, client Client) (*Login, error) {
	if err := a.checkSecure(a.url); err != nil {
		return nil, err
	}
	if client.SecretVar != "" && client.Secret == "" {
		return nil, fmt.Errorf("%.80s, which oauth.client_secret_env names, is not set; set it, and sign in again",
			client.SecretVar)
	}
	stored, err := a.store.read(a.file)
	if err != nil {
		return nil, err
	}
	a.store.Secrets.Add(client.Secret)
	asked := cmp.Or(stored.Challenge, &challenge{})
	found, err := a.findResource(ctx, asked.MetadataURL)
	if err != nil {
		return nil, a.plain(err)
	}
	if found.ID == "" && stored.Challenge == nil {
		return nil, ErrNotAsked
	}

	l := &Login{account: a, tokens: transport.NewMemoryTokenStore(), grant: grant{Resource: found}}
	scopes := client.Scopes
	if len(scopes) == 0 {
		scopes = serversScopes(*asked, found, stored.Grant)
		l.grant.Scopes = scopes
	}
	l.redirect, err = listen(client.RedirectURL, rand.Text())
	if err != nil {
		return nil, err
	}
	err = l.discover(ctx, client, union(scopes, stored.ExtraScopes))
	if err == nil {
		err = l.identify(ctx, client, stored.Grant)
	}
	if err == nil {
		err = l.authorize(ctx)
	}
	if err != nil {
		l.redirect.close()
		return nil, err
	}
	return l, nil
}

// serversScopes keeps those of the last sign-in, since a challenge may name only what one request needs.
func serversScopes(asked challenge, found resource, before *grant) []string {
	scopes := asked.Scopes
	if len(scopes) == 0 {
		scopes = found.scopes
	}
	if before == nil {
		return scopes
	}
	return union(before.Scopes, scopes)
}

// discover sets up the handler, and refuses an authorization server that is not safe to use.
func (l *Login) discover(ctx context.Context, client Client, scopes []string) error {
	l.handler = l.account.handler(l.grant.Resource, transport.OAuthConfig{
		ClientID: client.ID, ClientSecret: client.Secret, RedirectURI: l.redirect.url, Scopes: scopes, TokenStore: l.tokens,
	})
	metadata, err := l.handler.GetServerMetadata(ctx)
	if err != nil {
		return l.account.plain(err)
	}
	// Alone, the offline scope would take the place of the server's default ones.
	if len(scopes) > 0 && slices.Contains(metadata.ScopesSupported, offlineScope) && !slices.Contains(scopes, offlineScope) {
		return l.discover(ctx, client, append(scopes, offlineScope))
	}
	// MCP 2025-03-26 let a server publish nothing, and required PKCE of it all the same.
	unpublished := l.grant.Resource.ID == "" && metadata.ResponseTypesSupported == nil
	if !unpublished && !slices.Contains(metadata.CodeChallengeMethodsSupported, "S256") {
		return fmt.Errorf("its authorization server, %.200q, is down or does not say that it supports PKCE with S256, "+
			"which MCP requires; if the server takes a key, put that in its headers", metadata.Issuer)
	}
	for _, endpoint := range []string{metadata.AuthorizationEndpoint, metadata.TokenEndpoint} {
		u, err := url.Parse(endpoint)
		if err == nil {
			err = l.account.checkSecure(u)
		}
		if err != nil {
			return err
		}
	}
	l.grant.Issuer = metadata.Issuer
	l.grant.TokenURL = metadata.TokenEndpoint
	l.grant.RevocationURL = metadata.RevocationEndpoint
	l.grant.RevokesWithBasic = revokesWithBasic(metadata)
	return nil
}

// identify settles which client signs in. tenon registers anew each time, since a server
// that has forgotten a client says so only in the browser, and the redirect's port differs.
func (l *Login) identify(ctx context.Context, client Client, before *grant) error {
	metadata, err := l.handler.GetServerMetadata(ctx) // the handler has kept it
	if err != nil {
		return err
	}
	portable := strings.HasPrefix(client.ID, "https://") && client.Secret == ""
	switch {
	case client.ID == "":
		if err := l.handler.RegisterClient(ctx, "tenon"); err != nil {
			return fmt.Errorf("tenon could not register with it (%w); register a client yourself and set "+
				"oauth.client_id in the server's settings, or put a key in its headers", l.account.plain(err))
		}
	case before != nil && before.ClientID == client.ID && !before.isFrom(metadata) && !portable:
		return fmt.Errorf("its client_id is for %.200q, and it now signs in at %.200q; if that is right, "+
			`run "tenon mcp logout %s" first`, before.TokenURL, metadata.TokenEndpoint, l.account.name)
	}
	l.grant.ClientID = l.handler.GetClientID()
	l.grant.ClientSecret = l.handler.GetClientSecret()
	l.grant.AuthMethod = l.handler.GetTokenEndpointAuthMethod()
	l.account.store.Secrets.Add(l.grant.ClientSecret)
	return nil
}

// authorize makes the URL.
func (l *Login) authorize(ctx context.Context) (err error) {
	l.verifier, err = transport.GenerateCodeVerifier()
	if err != nil {
		return err
	}
	made, err := l.handler.GetAuthorizationURL(ctx, l.redirect.state, transport.GenerateCodeChallenge(l.verifier))
	if err != nil {
		return l.account.plain(err)
	}
	u, err := url.Parse(made)
	if err != nil {
		return err
	}
	// mcp-go puts a second "?" after an endpoint that has a query. Encoding anew leaves nothing that could end a link.
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, "?", "&"))
	if err != nil {
		return err
	}
	u.RawQuery = query.Encode()
	l.URL = u.String()
	return nil
}

// Paste takes the address that a browser on another machine was sent to. After an error the sign-in still waits.
func (l *Login) Paste(address string) error {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !l.redirect.take(u.Query()) {
		return fmt.Errorf("that is not this sign-in's answer; paste the whole address, which begins with %s?",
			l.redirect.url)
	}
	return nil
}

// Wait stores the tokens once the user has agreed. Until then, an earlier login stays as it is.
func (l *Login) Wait(ctx context.Context) error {
	defer l.redirect.close()
	var answer url.Values
	select {
	case answer = <-l.redirect.answer:
	case <-time.After(loginTimeout):
		return fmt.Errorf("no answer came from the browser in %s; sign in again", loginTimeout)
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := l.handler.ProcessAuthorizationCallback(ctx, answer, l.verifier); err != nil {
		return l.account.plain(err)
	}
	token, err := l.tokens.GetToken(ctx)
	if err != nil {
		return err
	}
	if token.AccessToken == "" {
		return errNoToken
	}
	return l.account.locked(ctx, func(r record) error {
		r.Grant = &l.grant
		r.Token = token
		return l.account.write(r)
	})
}
