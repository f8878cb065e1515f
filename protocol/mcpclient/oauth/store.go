// Package oauth signs the user in to remote MCP servers, and keeps their tokens. It knows no MCP message.
//
// mcp-go reads the authorization server's metadata, registers, and exchanges codes and refresh tokens. What it lacks
// is here: the other places of a resource's metadata, the choice of scopes, the checks for HTTPS and PKCE, the
// redirect, and a refresh that follows a 401 and is safe between processes.
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/tenon/tenon/internal/durable"
	"github.com/tenon/tenon/permissions/secret"
)

const (
	lockTimeout = time.Minute // longer than a refresh, which is all that holds the lock for long
	lockRetry   = 20 * time.Millisecond
)

// Store is a folder with a file for each server. The zero value has no logins, and stores none.
type Store struct {
	Dir     string
	Secrets *secret.Masker // is told of every token that is read or written
}

// record is what is stored of one server.
type record struct {
	// What the server has asked for. It is stored because the process that signs in is often not the one that was asked.
	Challenge   *challenge `json:"challenge,omitempty"`
	ExtraScopes []string   `json:"extra_scopes,omitempty"` // that a request was refused for lacking

	Grant *grant           `json:"grant,omitempty"`
	Token *transport.Token `json:"token,omitempty"` // there is none without a grant
}

// grant says who issued the token, and to which client.
type grant struct {
	Resource      resource `json:"resource"`
	Issuer        string   `json:"issuer"`
	TokenURL      string   `json:"token_url"`
	RevocationURL string   `json:"revocation_url,omitempty"`
	ClientID      string   `json:"client_id"`
	ClientSecret  string   `json:"client_secret,omitempty"`
	AuthMethod    string   `json:"auth_method,omitempty"`
	// RevokesWithBasic says that the revocation endpoint takes the client's secret only in a header.
	RevokesWithBasic bool `json:"revokes_with_basic,omitempty"`
	// Scopes are those that were asked for at the server's word, and not the settings'.
	Scopes []string `json:"scopes,omitempty"`
}

// Account is the user's login to one server. It goes by the server's whole URL and not by its
// name, so a project that gives a known name to another address gets nothing.
type Account struct {
	store Store
	name  string // as the user would type it
	url   *url.URL
	file  string
}

// Account is that of the server at an address. The name is only for messages.
func (s Store) Account(name, address string) (*Account, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("its url must be an address that begins with https:// or http://")
	}
	file := filepath.Join(s.Dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(address))))
	return &Account{store: s, name: name, url: u, file: file}, nil
}

// MaskAll has the tokens of every server masked, also of those that this process does not use.
func (s Store) MaskAll() {
	entries, _ := os.ReadDir(s.Dir) // what cannot be read cannot leak
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			_, _ = s.read(filepath.Join(s.Dir, entry.Name()))
		}
	}
}

// read takes a damaged file for none: signing in again is all that could mend it.
func (s Store) read(file string) (record, error) {
	if s.Dir == "" {
		return record{}, nil
	}
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return record{}, err
	}
	var r record
	whole := json.Unmarshal(data, &r) == nil && (r.Token == nil || r.Grant != nil)
	if !whole {
		return record{}, nil
	}
	s.mask(r)
	return r, nil
}

func (s Store) mask(r record) {
	if r.Grant != nil {
		s.Secrets.Add(r.Grant.ClientSecret)
	}
	if r.Token != nil {
		s.Secrets.Add(r.Token.AccessToken, r.Token.RefreshToken)
	}
}

// Version changes whenever the account gets a new token. It is "" while the user is not signed in.
func (a *Account) Version() string {
	r, _ := a.store.read(a.file) // the next request reports the error
	if r.Token == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(r.Token.AccessToken)))
}

// locked gives f the record, which no other process or goroutine changes until f returns. A kill frees the lock.
func (a *Account) locked(ctx context.Context, f func(record) error) error {
	if a.store.Dir == "" {
		return errors.New("there is no folder to keep logins in")
	}
	if err := durable.MakeDir(a.store.Dir); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(a.file+".lock", flock.SetPermissions(0o600))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("waiting for another tenon to finish with this login: %w", err)
	}
	r, err := a.store.read(a.file)
	if err != nil {
		return err
	}
	return f(r)
}

// write is called with the lock held.
func (a *Account) write(r record) error {
	a.store.mask(r)
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(a.file, append(data, '\n'))
}
