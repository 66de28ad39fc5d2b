package testscript

import (
	"os"
	"strings"
	"testing"

	"taskboard/cmd/api"
)

// sampleAgent answers in Claude Code's format, by its task's id. Its run of "search" goes on until it is stopped.
const sampleAgent = `#!/bin/sh
cat >/dev/null
say() { printf '{"type":"assistant","session_id":"s","message":{"id":"m%s","content":[%s]}}\n' "$1" "$2"; }
say 1 '{"type":"text","text":"I will read the code first, and then **run the tests**."}'
say 2 '{"type":"tool_use","id":"t1","name":"Bash","input":{"command":"grep -rn price --include=*.txt . | sort | uniq -c | sort -rn | head -20"}}'
echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t1","content":"prices.txt:1:bread 3"}]}}'
cost=0.42
case $TASKBOARD_TASK in
search) exec sleep 3600 ;;
rates)
	echo "error: cannot read /srv/exchange/rates/2027/january/a-path-that-is-long-enough-to-leave-a-narrow-screen.csv: no such file" >&2
	exit 1 ;;
huge) seq 50000 >numbers.txt ;;
raise)
	printf 'bread 4\ncake 5\nrye 4\n' >prices.txt
	echo 'for item; do grep "^$item " prices.txt; done | awk "{ sum += \$2 } END { print sum }" # a line that is wider than a phone' >total.sh
	cost=1.18 ;;
esac
echo '{"type":"result","session_id":"s","result":"Done, and the tests pass.","total_cost_usd":'$cost'}'
`

// serveSample serves a board with something for every page: a live run, code to review, a plan
// under way, a template, a schedule, approvals, a question, a failure and a paused agent.
func serveSample(t testing.TB) webBoard {
	root := newWorld(t)
	root.write("bin/claude", sampleAgent)
	root = root.with("PATH="+root.path("bin")+":"+binDir+":"+os.Getenv("PATH"), "XDG_STATE_HOME="+root.path("state"))
	root.write("shop/prices.txt", "bread 3\ncake 5\n")
	code := root.in("shop")
	code.must("git", "init", "-q")
	code.commit("Open the shop")
	root.must("taskboard", "init", "bakery/tasks")
	w := root.in("bakery/tasks")
	w.must("taskboard", "repo", "add", "shop", code.dir, "--", "grep", "bread", "prices.txt")
	for _, name := range []string{"ann", "bob", "cy"} {
		w.must("taskboard", "agent", "add", name, "--preset", "claude")
	}
	w.must("taskboard", "pause", "cy")
	webBoard{world: w}.plant(
		"open", "title: Open the second shop\ntype: plan\nstatus: todo\nsteps:\n  - {id: rent, title: Compare the rents, assignee: '@bob'}\n"+
			"  - {id: menu, title: Draft the menu, assignee: '@cy'}\n  - {id: sign, title: Sign the lease, type: approval}",
		"raise", "title: Raise the price of bread\nstatus: todo\nassignee: '@ann'\nwork_in: shop\nrequire_approval: true\nlabels: [prices]\npriority: 4",
		"rates", "title: Fetch the exchange rates\nstatus: todo\nassignee: '@bob'\nmax_attempts: 1",
		"stock", "title: Count the stock\nstatus: todo\nassignee: '@bob'\nlabels: [stock]",
		"flyer", "title: Print the new price list\nstatus: todo\nassignee: '@cy'\nblocked_by: [raise, stock]\nlabels: [prices]\n\n"+
			"Use the [house style](https://example.com/style).\n\n- [x] Ask for a quote\n- [ ] Order 200\n  - on card\n\n"+
			"```\nlp -d front-office -n 200 -o media=A5 -o sides=two-sided-long-edge -o print-quality=5 prices.pdf\n```\n\n| Item | Price |\n|---|---|\n| Bread | 4 |",
		"flour", "title: Order 200 kg of flour\nstatus: todo\ntype: approval\npriority: 5\n\nThe mill asks **$180**, delivered on Friday.",
		"oven", "title: Have the oven serviced\nstatus: todo\ntype: approval",
		"hours", "title: Do we open on Sundays?\nstatus: todo\ntype: human_input",
		"sales", "title: Sum up the day's sales\nstatus: todo\nassignee: '@cy'\nwhen: {kind: cron, value: '0 18 * * 1-6', tz: Europe/Berlin}",
		"complaint", "title: Answer a complaint\nstatus: backlog\nassignee: '@bob'\n\nApologise, and offer a loaf.")
	// It reports the failure that "rates" is there for.
	w.run("taskboard", "scan", "--drain")
	w.must("taskboard", "comment", "flour", "-m", "That is a tenth more than last month.")
	w.must("taskboard", "create", "Add search to the web shop", "--id", "search", "--assignee", "@ann", "--label", "site")
	b := serveWeb(w)
	if !eventually(func() bool { return strings.Contains(w.run("taskboard", "transcript", "search").stdout, "grep") }) {
		t.Fatal("the live run did not begin")
	}
	return b
}

// runPage gives the address of a task's latest run.
func (b webBoard) runPage(id string) string {
	return "/runs/" + string(ask[api.Runs](b.world, "runs", id).Runs[0].ID)
}
