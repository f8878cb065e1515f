package assemble

import (
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/tool"
)

func webTools(*settings.Settings) []*tool.Tool { return nil }
