package chat

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon/core/skills"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/secret"
)

// The chat takes its own commands before a session sees them, so package skills has to know each name.
func TestAUsersCommandWithTheNameOfOneOfTheChatsGetsAPrefix(t *testing.T) {
	for _, c := range ownCommands() {
		registry := skills.Registry{ConfigDir: t.TempDir(), DataDir: t.TempDir()}
		registry.Secrets, registry.Log = &secret.Masker{}, slog.New(slog.DiscardHandler)
		registry.Folders = func(roots ...string) jail.Folders { return jail.Folders{Roots: roots} }
		name, dir := c.name[1:], filepath.Join(registry.ConfigDir, "commands")
		if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, name+".md"), []byte("Do it."), 0o600)); err != nil {
			t.Fatal(err)
		}
		items := registry.For(t.TempDir(), permissions.Policy{}, nil).Items(true)
		fake.Equal(t, "its use", items[0].Detail, "as /user:"+name)
	}
}
