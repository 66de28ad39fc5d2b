package git

import (
	"encoding/binary"
	"os"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// gitProcesses lists the running processes of the git program.
func gitProcesses() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, p := range all {
		if unix.ByteSliceToString(p.Proc.P_comm[:]) == "git" {
			pids = append(pids, int(p.Proc.P_pid))
		}
	}
	return pids
}

// workingDir gives a path that leads to the working folder of a process, if it can be read.
func workingDir(pid int) string {
	// proc_pidinfo(PROC_PIDVNODEPATHINFO) fills two vnode_info_path, the working folder's first.
	const callPidInfo, vnodePathInfo, vnodeInfoSize, pathSize = 2, 9, 152, 1024
	var info [2 * (vnodeInfoSize + pathSize)]byte
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, callPidInfo, uintptr(pid), vnodePathInfo, 0, uintptr(unsafe.Pointer(&info[0])), uintptr(len(info)))
	if errno != 0 {
		return ""
	}
	return unix.ByteSliceToString(info[vnodeInfoSize : vnodeInfoSize+pathSize])
}

// arguments gives the command line of a process, if it can be read.
func arguments(pid int) []string {
	// The count comes first, then the program's path, padding, the arguments and the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(len(words), int(binary.NativeEndian.Uint32(raw)))]
}

func possibleGits() []int { return gitProcesses() }

func folderOf(pid int) string { return workingDir(pid) }

// origin gives the parent and the age of a process.
func origin(pid int) (parent int, age time.Duration) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, youth
	}
	return int(info.Eproc.Ppid), time.Since(time.Unix(info.Proc.P_starttime.Unix()))
}

func zombie(pid int) bool {
	const szomb = 5 // from sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_stat == szomb
}

// uptimeClock runs from the machine's start, and goes on while it sleeps.
const uptimeClock = unix.CLOCK_MONOTONIC
