package testscript

import (
	"strings"
	"testing"
	"time"
)

// guideClaude stands in for Claude Code. It does a task only if the prompt has what the guide says that it is given.
const guideClaude = `#!/bin/sh
case $TASKBOARD_ACTOR:$(cat) in
coder:*'the export has no header'*) echo id,total >export.csv; say='Orders can be exported as CSV.' ;;
coder:*'Add a Download button'*) cp export.csv button.txt || exit; say='The orders page has a Download button.' ;;
coder:*'Export orders as CSV'*) echo 1,20 >export.csv; say='A first try.' ;;
coder:*'Round tax on the total'*) echo 'round the total' >tax.txt; say='Tax is rounded once.' ;;
analyst:*'NVDA has raised its forecast.'*) say='Buy 10 NVDA, limit 120 USD.' ;;
analyst:*'Risk at most 1,500 USD.'*) say='NVDA has raised its forecast.' ;;
trader:*'Buy 10 NVDA, limit 120 USD.'*) say='Ordered 10 NVDA, limit 120 USD.' ;;
writer:*'Draft the release notes'*) say='Version 2 exports orders as CSV.' ;;
*) say='I was not told what to do.' ;;
esac
echo '{"type":"system","subtype":"init","session_id":"'$TASKBOARD_RUN'"}'
echo '{"type":"result","subtype":"success","session_id":"'$TASKBOARD_RUN'","result":"'"$say"'","num_turns":1,"total_cost_usd":0.25,"usage":{"input_tokens":9,"output_tokens":9}}'
`

// reaches gives a wait for a task's status.
func (w world) reaches(id, status string) func() {
	return func() {
		w.await(id+" is "+status, func() bool {
			r := w.run("taskboard", "show", id, "--json")
			return r.code == 0 && jsonText{w.TB, r.stdout}.at("status") == status
		})
	}
}

func TestGuideToANightOfCodeWork(t *testing.T) {
	t.Parallel()
	w := newMachine(t)
	shop := w.in("code/shop")
	shop.write("test.sh", "#!/bin/sh\n[ ! -e export.csv ] || grep -q ^id export.csv || { echo the export has no header; exit 1; }\n")
	shop.write("tax.txt", "round each line\n")
	shop.must("git", "init", "-q")
	shop.commit("Open the shop")

	guide{TB: t, machines: map[string]world{"": w}, own: []string{"--web 7777", "--web 0"}, before: map[string]func(){
		"taskboard digest": func() {
			w.reaches("download", "done")()
			w.reaches("tax", "in_review")()
		},
		"git -C ~/code/shop merge": w.reaches("tax", "done"),
	}}.follow("night.md")

	want := "coder: Round tax on the total\ncoder: Add a Download button\ncoder: Export orders as CSV\npat: Open the shop"
	if got := shop.must("git", "log", "--format=%an: %s", "main"); got != want {
		t.Errorf("main has\n%s", got)
	}
}

func TestGuideToAMorningRoutine(t *testing.T) {
	t.Parallel()
	seven := time.Date(2027, 1, 5, 6, 0, 0, 0, time.UTC)
	evening := newMachine(t).clockAt(seven.Add(-12 * time.Hour))
	morning := evening.clockAt(seven)
	evening.write("push.sh", "#!/bin/sh\ncat >>\"$HOME/pushed\"\n")

	machines := map[string]world{"": evening}
	guide{TB: t, machines: machines, before: map[string]func(){
		"taskboard serve": func() { machines[""] = morning },
		"taskboard inbox": func() {
			morning.await("the request is pushed", func() bool { return strings.Contains(morning.read("pushed"), `"kind":"approval"`) })
		},
		"taskboard show t-": morning.reaches("morning.20270105-0600", "done"),
	}}.follow("morning.md")

	_, request, _ := strings.Cut(morning.read("pushed"), "\n")
	jsonText{t, request}.has("text", "Buy 10 NVDA, limit 120 USD.").has("request", "Risk at most 1,500 USD.")
}

func TestGuideToASecondMachine(t *testing.T) {
	t.Parallel()
	laptop, server, remote := newMachine(t), newMachine(t), newWorld(t)
	remote.must("git", "init", "-q", "--bare")
	laptop.must("taskboard", "init")
	laptop.must("taskboard", "agent", "add", "writer", "--preset", "claude")

	guide{TB: t, machines: map[string]world{"laptop": laptop, "server": server}, own: []string{"git@example.com:pat/tasks.git", remote.dir}, before: map[string]func(){
		"taskboard why": func() {
			remote.await("the result is pushed", func() bool { return strings.Contains(remote.must("git", "log", "--format=%s", "main"), "done notes") })
		},
	}}.follow("second-machine.md")

	laptop.shown("runs", "notes").is("total", "1")
}
