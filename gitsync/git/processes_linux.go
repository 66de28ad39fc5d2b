package git

import (
	"os"
	"strconv"
)

// gitProcesses lists the running processes of the git program.
func gitProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && firstLine("/proc/"+entry.Name()+"/comm") == "git" {
			pids = append(pids, pid)
		}
	}
	return pids
}

// workingDir gives a path that leads to the working folder of a process.
func workingDir(pid int) string { return "/proc/" + strconv.Itoa(pid) + "/cwd" }
