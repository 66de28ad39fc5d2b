package git

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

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
