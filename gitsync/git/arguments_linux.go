package git

import (
	"fmt"
	"os"
	"strings"
)

// arguments gives the command line of a process, if it can be read.
func arguments(pid int) []string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.Split(string(line), "\x00")
}
