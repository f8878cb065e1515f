package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/durable"
)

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

// LoginFile is where the login is kept.
func (s *Settings) LoginFile() string { return filepath.Join(s.ConfigDir, "login.json") }

// Login reads the stored sign-in, which is empty if there is none.
func (s *Settings) Login() (login Login, err error) {
	data, err := readSmall(s.LoginFile())
	if err == nil && data != nil && json.Unmarshal(data, &login) != nil {
		err = fmt.Errorf(`%s is damaged; run "tenon logout", then "tenon login"`, s.LoginFile())
	}
	return login, err
}

// SaveLogin stores the model to use, and the key of p if it has one.
// It holds a lock, so that it neither drops another login's key nor undoes a logout.
func (s *Settings) SaveLogin(model string, p Provider) error {
	return durable.Exclusive(s.ConfigDir, func() error {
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
		return writeJSON(s.LoginFile(), login)
	})
}

// Logout forgets the stored keys and model.
func (s *Settings) Logout() error {
	_, err := os.Lstat(s.LoginFile())
	if err == nil { // or else there is no call to make a folder and a lock
		err = durable.Exclusive(s.ConfigDir, func() error { return os.Remove(s.LoginFile()) })
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func writeJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(path, append(data, '\n'))
}
