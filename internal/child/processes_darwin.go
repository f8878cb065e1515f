package child

import "golang.org/x/sys/unix"

// allProcesses lists the IDs of the system's processes.
func allProcesses() (pids []int) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // with none, only the leader's group is ended
	for _, process := range processes {
		if process.Proc.P_pid > 0 { // 0 is the kernel, and to getsid and kill it means the caller
			pids = append(pids, int(process.Proc.P_pid))
		}
	}
	return pids
}
