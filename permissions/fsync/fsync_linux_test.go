package fsync

import (
	"os"
	"testing"
)

// Nothing in /proc can be synced, so it stands for a volume that refuses.
func TestAVolumeThatCannotSyncFailsAFileAndNoFolder(t *testing.T) {
	f, err := os.Open("/proc/self")
	if err != nil {
		t.Skip(err)
	}
	if err := File(f); err == nil {
		t.Error("a file that was not synced gave no error")
	}
	if err := Dir(f); err != nil {
		t.Errorf("the folder gave %v", err)
	}
	f.Close()
	if err := Dir(f); err == nil {
		t.Error("another failure was passed over")
	}
}
