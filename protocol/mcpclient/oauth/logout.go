package oauth

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"
)

// The ways in which a client gives its secret.
const (
	secretInHeader = "client_secret_basic"
	secretInBody   = "client_secret_post"
)

// revokesWithBasic goes by the token endpoint's ways where the revocation endpoint lists none.
func revokesWithBasic(metadata *transport.AuthServerMetadata) bool {
	ways := metadata.RevocationEndpointAuthMethodsSupported
	if ways == nil {
		ways = metadata.TokenEndpointAuthMethodsSupported
	}
	return slices.Contains(ways, secretInHeader) && !slices.Contains(ways, secretInBody)
}

// Logout forgets all that is stored of the server. Revoked says that its authorization server has ended the login too.
func (a *Account) Logout(ctx context.Context) (revoked bool, err error) {
	if _, err := os.Lstat(a.file); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var was record
	err = a.locked(ctx, func(r record) error {
		was = r
		return os.Remove(a.file)
	})
	if err != nil || was.Token == nil || was.Grant.RevocationURL == "" {
		return false, err
	}
	return a.revoke(ctx, was.Grant, cmp.Or(was.Token.RefreshToken, was.Token.AccessToken)), nil
}

// revoke follows RFC 7009, by which the end of a refresh token should be that of its access tokens too.
func (a *Account) revoke(ctx context.Context, g *grant, token string) bool {
	basic := g.AuthMethod == secretInHeader || g.RevokesWithBasic && g.ClientSecret != ""
	form := url.Values{"token": {token}, "client_id": {g.ClientID}}
	if g.ClientSecret != "" && !basic {
		form.Set("client_secret", g.ClientSecret)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return false
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if basic {
		req.SetBasicAuth(url.QueryEscape(g.ClientID), url.QueryEscape(g.ClientSecret))
	}
	resp, err := a.authClient().Do(req)
	if err != nil {
		return false
	}
	resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}
