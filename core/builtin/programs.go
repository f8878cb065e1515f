package builtin

import (
	"fmt"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
)

// programTools are those that stand for a program which few machines have.
func programTools() []*tool.Tool { return nil }

// needs is the Needs of a tool that runs one program.
func needs(program string) func(env []string) error {
	return func(env []string) error {
		if _, err := child.LookPath(program, "", env); err != nil {
			return fmt.Errorf("%s is not on the PATH; install it", program)
		}
		return nil
	}
}
