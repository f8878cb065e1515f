package assemble

import (
	"log/slog"

	"github.com/tenon/tenon/bridge/internal/thresholds"
	"github.com/tenon/tenon/core/event"
)

// entropyGate joins the loop to the stored thresholds. A store that fails costs only what was learnt.
type entropyGate struct {
	file thresholds.File
	log  *slog.Logger
}

// threshold has the gate on where the settings say so, or else where a calibration showed that it helps.
func (g entropyGate) threshold(set *bool) func(model string) (float64, bool) {
	if set != nil && !*set {
		return nil
	}
	return func(model string) (float64, bool) {
		models, err := g.file.Read()
		if err != nil {
			g.log.Warn("the entropy gate has its default threshold", "error", err)
		}
		return models[model].Bits(), set != nil || models[model].Helped
	}
}

func (g entropyGate) learn(lesson event.Lesson, d event.Doubt) {
	if err := g.file.Change(d.Model, func(m *thresholds.Model) { m.Learn(lesson, d.Bits) }); err != nil {
		g.log.Warn("the entropy gate's threshold is not saved", "error", err)
	}
}
