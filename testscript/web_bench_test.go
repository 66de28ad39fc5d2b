package testscript

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"taskboard/cmd/api"
)

// BenchmarkWebPages times whole pages on the sample board with 10,000 more tasks, which hold a chain
// of 5,000 and a task with 1,000 dependants. It also has a plan of 500 steps and a change of 50,000 lines.
func BenchmarkWebPages(tb *testing.B) {
	b := serveSample(tb)
	var tasks []string
	for i := range 10000 {
		more := "status: " + []string{"backlog", "todo", "done", "done"}[i%4]
		switch {
		case i == 0:
			more = "status: todo"
		case i < 5000:
			more = fmt.Sprintf("status: todo\nblocked_by: [t%d]", i-1)
		case i < 6000:
			more = "status: todo\nblocked_by: [t0]"
		case i < 6050:
			more = "status: todo\nwhen: {kind: every, value: 30m, tz: Europe/Berlin}"
		case i < 6100:
			more = "status: todo\ntype: approval"
		}
		tasks = append(tasks, fmt.Sprint("t", i), fmt.Sprintf("title: Task %d\nlabels: [l%d]\n%s\n\n%s", i, i%20, more, strings.Repeat("Some words. ", 25)))
	}
	b.plant(append(tasks, "long", "title: Long plan\ntype: plan\nstatus: todo\nsteps:"+strings.Repeat("\n  - A step", 500),
		"huge", "title: Huge change\nstatus: todo\nassignee: '@bob'\nwork_in: shop\nrequire_approval: true")...)
	if !eventually(func() bool { return b.show("huge").Status == "in_review" }) {
		tb.Fatal("the huge change did not come up for review")
	}
	today := ask[api.Runs](b.world, "runs").Runs[0].Started.UTC().Format(time.DateOnly)
	for _, path := range []string{
		"/", "/?q=words", "/now", "/inbox", "/inbox?task=huge", "/tasks/t0", "/tasks/long", "/tasks/t0/edit", "/tasks/huge/diff", "/plans",
		"/graph", "/graph?task=t2500", "/schedule", "/runs", "/runs?day=" + today, "/runs?task=long", b.runPage("raise"),
	} {
		tb.Run(path, func(tb *testing.B) {
			b.TB = tb
			before := b.cpuTime()
			for tb.Loop() {
				b.page(200, path, nil)
			}
			tb.ReportMetric((b.cpuTime()-before).Seconds()*1000/float64(tb.N), "cpu-ms/op")
		})
	}
}

// cpuTime is what the server and its ended children have used, as Linux tells it.
func (b webBoard) cpuTime() (used time.Duration) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", b.process.Process.Pid))
	if err != nil {
		b.Skip(err)
	}
	// These are utime, stime, cutime and cstime, in hundredths of a second.
	for _, field := range strings.Fields(string(stat))[13:17] {
		ticks, _ := strconv.Atoi(field)
		used += time.Duration(ticks) * 10 * time.Millisecond
	}
	return used
}
