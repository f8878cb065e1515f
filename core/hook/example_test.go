package hook_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/hook"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/offline"
)

// A program that embeds tenon gives its hooks with each workspace's project.
func Example() {
	guard := hook.Hook{
		Name: "private", On: hook.BeforeTool, Tools: []string{"*_file"},
		Run: func(_ context.Context, e hook.Event) (hook.Reply, error) {
			for _, path := range e.Paths {
				if filepath.Base(path) == "diary.txt" {
					return hook.Reply{Deny: "The diary is private."}, nil
				}
			}
			return hook.Reply{}, nil
		},
	}

	state, workspace := folder(), folder()
	defer os.RemoveAll(state)
	defer os.RemoveAll(workspace)
	check(os.WriteFile(filepath.Join(workspace, "diary.txt"), []byte("Dear diary"), 0o600))

	host := core.NewHost(core.Config{
		Dir: state, Tools: builtin.Tools(),
		Model:   func(string) (model.Model, error) { return offline.Router{}, nil },
		Project: func(string, ...string) (core.Project, error) { return core.Project{Hooks: []hook.Hook{guard}}, nil },
	})
	session, err := host.New(workspace, event.Settings{}, core.Options{})
	check(err)
	defer session.Close()
	_, err = session.Prompt(core.Part{Text: "read the file diary.txt"}).Wait()
	check(err)
	for _, record := range session.Records() {
		if result, ok := record.Body.(event.Result); ok {
			fmt.Println(result.Text)
		}
	}
	// Output: Denied: the hook "private" says: The diary is private.
}

func folder() string {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	return dir
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
