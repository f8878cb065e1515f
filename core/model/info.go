package model

import "context"

// InfoOf is what a model knows of itself. It is zero for one that is nil or is not Described.
func InfoOf(ctx context.Context, m Model) Info {
	if described, ok := m.(Described); ok {
		return described.Info(ctx)
	}
	return Info{}
}
