//go:build unix && !darwin

package child

import (
	"os"
	"strconv"
)

// allProcesses lists the IDs of the system's processes.
func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc") // with none, only the leader's group is ended
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
