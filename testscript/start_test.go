package testscript

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Every linked package's init runs at each start, and most of its cost is the fresh memory that it touches.
// The format 1 program takes 1,180,000 bytes in 6,900 allocations.
func TestPackagesAllocateLittleAtStart(t *testing.T) {
	const mostBytes, mostAllocations, mostOfOurOwn = 800_000, 4300, 120
	version := exec.CommandContext(t.Context(), filepath.Join(binDir, "taskboard"), "--version")
	version.Env = []string{"GODEBUG=inittrace=1"}
	trace, err := version.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, trace)
	}
	var allBytes, allAllocations int
	var costly strings.Builder
	for line := range strings.Lines(string(trace)) {
		if !strings.HasPrefix(line, "init ") {
			continue
		}
		var name string
		var at, took float64
		var bytes, allocations int
		if _, err := fmt.Sscanf(line, "init %s @%g ms, %g ms clock, %d bytes, %d allocs", &name, &at, &took, &bytes, &allocations); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		allBytes, allAllocations = allBytes+bytes, allAllocations+allocations
		if bytes > mostBytes/100 {
			costly.WriteString(line)
		}
		if strings.HasPrefix(name, "taskboard/") && allocations > mostOfOurOwn {
			t.Errorf("%s allocates %d times at each start; build its patterns, templates and maps when they are first used", name, allocations)
		}
	}
	if allBytes == 0 || allBytes > mostBytes || allAllocations > mostAllocations {
		t.Errorf("packages allocate %d bytes in %d pieces at each start, and may take %d in %d. The most:\n%s", allBytes, allAllocations, mostBytes, mostAllocations, &costly)
	}
}
