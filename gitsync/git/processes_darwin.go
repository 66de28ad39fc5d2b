package git

import (
	"os"
	"syscall"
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
