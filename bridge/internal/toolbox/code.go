package toolbox

import (
	"log/slog"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/tool"
)

func codeTools(*settings.Settings, *slog.Logger) []*tool.Tool { return nil }

func withDiagnostics(tools []*tool.Tool) []*tool.Tool { return tools }
