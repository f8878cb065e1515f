package journal

import (
	"errors"
	"testing"
)

func TestAnExportWithAnUnknownRecordCallsForAnUpgrade(t *testing.T) {
	const export = `{"tenon_export":1,"records":[{"seq":1,"time":"2026-01-02T03:04:05Z","type":"hologram","data":{}}]}`
	if _, err := DecodeBundle([]byte(export)); !errors.Is(err, ErrNewer) {
		t.Errorf("the error is %v", err)
	}
}
