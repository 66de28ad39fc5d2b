package git

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// gitProcesses lists the running processes of the git program.
func gitProcesses() []int {
	return slices.DeleteFunc(possibleGits(), func(pid int) bool { return firstLine(procFile(pid, "comm")) != "git" })
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// procStat gives the fields that follow the program's name, which may itself hold brackets. See proc_pid_stat(5).
func procStat(pid int) []string {
	stat, _ := os.ReadFile(procFile(pid, "stat"))
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

// workingDir gives a path that leads to the working folder of a process.
func workingDir(pid int) string { return procFile(pid, "cwd") }

// arguments gives the command line of a process, if it can be read.
func arguments(pid int) []string {
	line, _ := os.ReadFile(procFile(pid, "cmdline"))
	return strings.Split(string(line), "\x00")
}

// possibleGits lists all processes: reading each one's name would cost more than the look at its folder.
func possibleGits() (pids []int) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer func() { _ = proc.Close() }()
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// folderOf names the working folder of a process without touching it: it may lie on a mount that hangs.
func folderOf(pid int) string {
	dir, _ := os.Readlink(workingDir(pid))
	return dir
}

// origin gives the parent and the age of a process.
func origin(pid int) (parent int, age time.Duration) {
	const tick = 10 * time.Millisecond // Linux reports in these, whatever its own clock
	stat := procStat(pid)
	var up unix.Timespec
	if len(stat) < 20 || unix.ClockGettime(uptimeClock, &up) != nil {
		return 0, youth
	}
	parent, _ = strconv.Atoi(stat[1])
	started, _ := strconv.ParseInt(stat[19], 10, 64)
	return parent, time.Duration(up.Nano()) - time.Duration(started)*tick
}

func zombie(pid int) bool {
	stat := procStat(pid)
	return len(stat) > 0 && stat[0] == "Z"
}

// uptimeClock runs from the machine's start, and goes on while it sleeps.
const uptimeClock = unix.CLOCK_BOOTTIME
