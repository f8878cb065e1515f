package child

import (
	"cmp"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// sweepTimeout bounds the wait for a process that is stuck in a driver, and so cannot be ended.
const sweepTimeout = 2 * time.Second

// tree is a job object, which the system ends when its last handle closes.
type tree struct{ job windows.Handle }

func start(cmd *exec.Cmd, _ Spec) (*tree, error) {
	if err := passLine(cmd); err != nil {
		return nil, err
	}
	t, err := newTree()
	if err != nil {
		return nil, err
	}
	// With a hidden console of its own, it can neither read the user's keys nor change the terminal's code page.
	// It starts suspended, since what it started before it joined the job would not be in that.
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED
	if err := cmd.Start(); err != nil {
		t.sweep()
		return nil, err
	}
	var joinErr error
	err = cmd.Process.WithHandle(func(process uintptr) { joinErr = t.joinAndResume(windows.Handle(process)) })
	if err := cmp.Or(err, joinErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		t.sweep()
		return nil, err
	}
	return t, nil
}

func newTree() (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	return &tree{job}, nil
}

// ntResumeProcess serves in place of ResumeThread, because os/exec closes its handle of the first thread.
var ntResumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func (t *tree) joinAndResume(process windows.Handle) error {
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	if status, _, _ := ntResumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (t *tree) end() { t.sweep() }

// sweep waits for the processes to be gone, since until then they may write, and their files cannot be replaced.
func (t *tree) sweep() {
	_ = windows.TerminateJobObject(t.job, 1) // closing the job would give them the exit code 0
	deadline := time.Now().Add(sweepTimeout)
	for t.isAlive() && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	_ = windows.CloseHandle(t.job)
}

func (t *tree) isAlive() bool {
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		times                                 [4]int64
		pageFaults, total, active, terminated uint32
	}
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err == nil && accounting.active > 0
}
