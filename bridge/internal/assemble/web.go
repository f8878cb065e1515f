package assemble

import (
	"net/http"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/protocol/web"
)

func webTools(s *settings.Settings) []*tool.Tool {
	chosen := s.Web()
	o := web.Options{Search: chosen.Search, SearXNGURL: chosen.SearXNGURL, BraveKey: s.BraveKey(), AllowPrivate: chosen.AllowPrivate}
	if chosen.UseProxy {
		o.Proxy = http.ProxyFromEnvironment
	}
	return web.Tools(o)
}
