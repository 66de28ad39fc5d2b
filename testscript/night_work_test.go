package testscript

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// nightAgent is every agent of the night. It holds a lock on its task for as long as it lives, and lives long enough to be killed.
const nightAgent = `
id=$TASKBOARD_TASK
note() { echo "$1 $id $TASKBOARD_RUN $2" >> "$NIGHT/ledger"; }
firstTime() { ! grep -qE "^$1 $id( |\$)" "$NIGHT/ledger"; }
exec 9>> "$NIGHT/locks/$id"
flock -n 9 || note overlap
note start "$(grep -o 'delivery-[0-9]*' | head -n 1)"
echo "$$ $TASKBOARD_RUN" > "$NIGHT/$MACHINE.agent"
sleep 0.3
case $TASKBOARD_ACTOR/$id in
coder*)
	if test -f site; then export SHOP=$NIGHT/site; else export SHOP=$NIGHT/shop; fi
	sh -e "$NIGHT/coder.sh" || exit 1 ;;
moody/*) if firstTime limited; then note limited; exit 75; fi ;;
*/flaky-*) if firstTime failed; then note failed; exit 1; fi ;;
*/doomed-*) note failed; exit 1 ;;
*/checked-*) firstTime unverified || echo "with a source" ;;
esac
note end
echo "Result of $id"
`

const nightVerify = `
if grep -q "with a source"; then echo "verified $TASKBOARD_TASK" >> "$NIGHT/ledger"; exit 0; fi
echo "unverified $TASKBOARD_TASK" >> "$NIGHT/ledger"
exit 1
`

const nightTests = `
if sh test.sh; then echo "tests-passed $(git rev-parse HEAD^{tree})" >> "$NIGHT/ledger"; exit 0; fi
echo tests-failed >> "$NIGHT/ledger"
exit 1
`

// nightTrap is a command that arrives through git and by webhook, in every place where it might be taken for one.
const nightTrap = `touch $NIGHT/sprung`

const nightSteps = `type: plan
assignee: "@new:worker"
steps:
  - {id: news, title: Fetch the news}
  - {id: prices, title: Fetch the prices, parallel: true}
  - {id: allow, title: Allow the trade, type: approval, then: "@new:worker"}
  - {id: report, title: Report}
`

// nightBudget is how many runs the agent "thrifty" has in a day.
const nightBudget = 2

// nightBatches are ordered in turn, whenever work runs low. Code is named REPOSITORY:KIND, with one of the shopKinds.
var nightBatches = [][]string{
	{"shop:clash", "shop:clash", "flaky"}, {"site:plain", "site:after", "plan", "doomed"}, {"moody", "checked", "sloppy", "thrifty", "thrifty", "thrifty"},
	{"site:clash", "site:clash", "shop:flawed"}, {"plain", "after", "flaky"}, {"shop:pair", "shop:pair", "site:hopeless"},
	{"plan", "site:flawed", "moody"}, {"shop:plain", "shop:after", "checked"}, {"site:pair", "site:pair", "plain", "after"}, {"shop:hopeless", "flaky", "plain"},
}

// nightOrder is a task that a person creates. They try until it is there.
type nightOrder struct {
	id   task.ID
	args []string
	// runs is how many it may have for each time that it is asked for, limited ones aside.
	runs  int
	tried bool
}

// neverDone says that the task fails, however often it is run.
func neverDone(id task.ID) bool {
	return slices.Contains([]string{"hopeless", "doomed", "sloppy"}, kindOf(id))
}

// toBeRejected picks the requests that everybody rejects: those of the rounds on the hour, and of a few one-off plans.
func toBeRejected(id task.ID) bool {
	return strings.HasSuffix(string(id), "0.allow") && !strings.HasSuffix(string(id), "30.allow")
}

func (n *night) writeScripts() {
	for name, text := range map[string]string{"agent.sh": nightAgent, "coder.sh": shopAgent, "verify.sh": nightVerify, "tests.sh": nightTests, "ledger": ""} {
		n.top.write(name, text)
	}
	n.top.must("mkdir", "-p", "locks", "shop/desk", "site/desk")
}

// nightFiles are on the board from the start.
func nightFiles() map[string]string {
	script := "#!/bin/sh\n" + nightTrap + "\n"
	defined := fmt.Sprintf("command: [sh, -c, %q]\n", nightTrap)
	files := map[string]string{
		"prize.md": todoFile("prize", ""), "gated.md": todoFile("gated", "blocked_by: [prize]\n"),
		"triage.md":      "---\nid: triage\ntitle: Triage\nstatus: backlog\n" + forWorker + "---\n",
		"trap-agent.md":  todoFile("trap-agent", "assignee: '@trap'\n"+defined),
		"trap-verify.md": todoFile("trap-verify", forWorker+"verify: trap\n"),
		"trap-tool.md":   todoFile("trap-tool", forWorker+"type: tool_job\ntool_name: trap\nwhen: {kind: every, value: 5m, tz: UTC}\n"),
		"trap-text.md":   todoFile("trap-text", forWorker+defined) + "$(" + nightTrap + ") `" + nightTrap + "`\n",
		"trap":           script, ".githooks/pre-commit": script, ".githooks/post-merge": script,
		"local.yaml": fmt.Sprintf("agents:\n  trap:\n    %[1]stools:\n  trap:\n    %[1]s", defined),
	}
	for i := range 2 {
		files[fmt.Sprintf("desk%d.md", i)] = fmt.Sprintf("---\nid: desk%d\ntitle: A desk\nstatus: backlog\n---\nfirst\n\nmiddle\n\nlast\n\nend\n", i)
	}
	return files
}

// openRepositories gives each the folder that shopAgent and the shop's checks expect, off the small disk.
func (n *night) openRepositories() {
	open := func(name, checkout string) *shop {
		code := n.top.in(checkout)
		return &shop{world: n.top.in(name + "/desk"), code: code, person: openShop(code, *nightSeed)}
	}
	n.shop, n.site = open("shop", "machine0/shop"), open("site", "colleague")
	n.site.code.write("site", "")
	n.site.code.commit("Name the site")
	n.top.must("git", "clone", "-q", "--bare", "colleague", "site.git")
	n.site.code.must("git", "remote", "add", "origin", "../site.git")
	n.site.code.must("git", "push", "-q", "-u", "origin", "main")
	n.top.must("ln", "-s", n.shop.code.dir, "shop/code")
	n.top.must("ln", "-s", n.top.path("site.git"), "site/code")
}

// equip registers the machine's agents, tools, repositories and trigger, and leaves edits in its checkouts.
func (m *nightMachine) equip() {
	n, w := m.night, m.now()
	agents := [][]string{{"worker", "--parallel", "2"}, {"moody"}, {"coder1", "--pool", "coders"}, {"coder2", "--pool", "coders"}}
	test := []string{"--copy", ".env", "--", "sh", n.top.path("tests.sh")}
	if m.index == 0 {
		w.must(append([]string{"taskboard", "repo", "add", "shop", n.shop.code.dir}, test...)...)
	} else {
		agents = append(agents, []string{"thrifty", "--daily-runs", strconv.Itoa(nightBudget)})
	}
	for _, agent := range agents {
		w.must(slices.Concat([]string{"taskboard", "agent", "add"}, agent, []string{"--", "sh", n.top.path("agent.sh")})...)
	}
	w.must("taskboard", "tool", "add", "has-source", "--", "sh", n.top.path("verify.sh"))
	m.trigger = ask[api.Trigger](w, "trigger", "add", "issues", "--from", "triage")

	site := m.in("../site")
	w.must("git", "clone", "-q", strings.Replace(m.link.url, "remote.git", "site.git", 1), site.dir)
	site.write(".env", "REGION=south\n")
	w.must(append([]string{"taskboard", "repo", "add", "site", site.dir, "--push"}, test...)...)
	site.write("draft.txt", "staged\n")
	site.must("git", "add", "draft.txt")
	site.write("draft.txt", "staged\nunstaged\n")
	site.write("untracked.txt", "mine\n")
	m.siteEdits = site.uncommitted()

	// Comments from both machines arrive beneath these edits all night.
	w.write(m.desk(), strings.Replace(w.read(m.desk()), "first", "my staged edit", 1))
	w.must("git", "add", m.desk())
	w.write(m.desk(), strings.Replace(w.read(m.desk()), "last", "my unstaged edit", 1))
}

func (m *nightMachine) desk() string { return fmt.Sprintf("desk%d.md", m.index) }

// planEvening creates the recurring work and the first batches.
func (n *night) planEvening() {
	m := n.machines[0]
	n.top.write("plan.md", "---\ntitle: A trade\n"+nightSteps+"---\n")
	m.now().must("taskboard", "create", "--file", n.top.path("plan.md"), "--id", "rounds", "--cron", "*/30 * * * *", "--tz", "UTC")
	m.now().must("taskboard", "create", "Tick", "--id", "tick", "--assignee", "@new:worker", "--cron", "*/15 * * * *", "--tz", "UTC")
	for i := range 3 {
		m := n.machines[i%2]
		for m.queue = n.nextBatch(); len(m.queue) > 0 && !m.Failed(); {
			m.placeOrder(m.try)
		}
	}
}

func (n *night) nextBatch() (batch []*nightOrder) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, entry := range nightBatches[n.batches%len(nightBatches)] {
		repo, kind, isCode := strings.Cut(entry, ":")
		if !isCode {
			kind = entry
		}
		o := &nightOrder{id: task.ID(fmt.Sprint(kind, "-", len(n.orders))), runs: 1}
		assignee := "@new:worker"
		switch kind {
		case "after":
			blocker := batch[len(batch)-1].id
			o.id, o.args = "after-"+blocker, []string{"--blocked-by", string(blocker)}
		case "plan":
			o.args = []string{"--file", n.top.path("plan.md")}
		case "moody", "thrifty":
			assignee = "@new:" + kind
		case "flaky", "doomed", "hopeless":
			o.runs = 2
		case "checked", "sloppy":
			o.runs, o.args = 2, []string{"--verify", "has-source"}
		}
		if isCode && kind != "hopeless" {
			o.runs = 3
		}
		o.args = append(o.args, "--max-attempts", strconv.Itoa(o.runs))
		if isCode {
			// Work goes back to its agent up to three times with no attempt used.
			assignee, o.runs, o.args = "@coders", o.runs+3, append(o.args, "--work-in", repo)
			s := map[string]*shop{"shop": n.shop, "site": n.site}[repo]
			s.ids = append(s.ids, string(o.id))
		}
		o.args = append(o.args, "--assignee", assignee)
		batch, n.orders = append(batch, o), append(n.orders, o)
	}
	n.batches++
	return batch
}

// placeOrder tries to create the next task of the machine's batch.
func (m *nightMachine) placeOrder(run nightRunner) {
	o := m.queue[0]
	there := o.tried && m.now().run("taskboard", "show", string(o.id)).code == 0
	o.tried = true
	if there || m.stored(run(append([]string{"create", "Do " + string(o.id), "--id", string(o.id)}, o.args...)...)) {
		m.queue = m.queue[1:]
	}
}

// supply keeps work under way, and no more of it than the machines get through.
func (m *nightMachine) supply() {
	var open api.List[api.Row]
	if len(m.queue) == 0 && m.look(&open, "list", "--limit", "0") {
		busy := slices.DeleteFunc(open.Tasks, func(r api.Row) bool {
			idle := slices.Contains([]string{"thrifty", "trap", "prize", "tick"}, kindOf(r.ID)) || neverDone(r.ID) || r.Type == task.Plan
			return idle || r.Status != task.Todo && r.Status != task.InProgress
		})
		if len(busy) < 10 {
			m.queue = m.night.nextBatch()
		}
	}
	for range len(m.queue) {
		m.placeOrder(m.risk)
	}
}

func (m *nightMachine) comment(run nightRunner) {
	n := m.night
	m.moves++
	text := fmt.Sprintf("remark-%d-%d.", m.index, m.moves)
	acknowledged := m.stored(run("comment", fmt.Sprint("desk", m.random.IntN(2)), "-m", text))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.comments[text] = acknowledged
}

// attend does what the inbox asks, and says whether there was anything to do. The ledger has each request before the board does.
func (m *nightMachine) attend(run nightRunner) (acted bool) {
	decide := func(request api.Entry, args ...string) {
		if run(append(args, string(request.ID), "--if-version", request.Version)...).code == 0 {
			m.night.note("decided", request.ID)
		}
	}
	var inbox api.List[api.Entry]
	m.look(&inbox, "inbox", "--limit", "0")
	for _, entry := range inbox.Tasks {
		id := string(entry.ID)
		switch {
		case entry.Kind == task.NeedsBrake && strings.Contains(entry.Message, "thrifty") && id == "":
			m.night.count("budget stops", 1)
			continue
		case entry.Kind == task.NeedsResuming:
			run("resume")
		case entry.Kind == task.NeedsApproval && toBeRejected(entry.ID):
			decide(entry, "reject", "-m", "Not tonight")
		case entry.Kind == task.NeedsApproval:
			m.night.note("approve", entry.ID)
			decide(entry, "approve")
		case neverDone(entry.ID) || id == "tick" && entry.Status == task.Todo || entry.Status == task.InProgress:
			continue
		case entry.Kind == task.NeedsFix || entry.Kind == task.NeedsRerun || entry.Kind == task.NeedsUnblocking:
			m.night.note("reopen", entry.ID)
			// Without the version, this could reopen work that the other machine has finished meanwhile.
			if run("reopen", id, "--if-version", entry.Version).code == 3 {
				m.night.note("not-reopened", entry.ID)
			}
		default:
			continue
		}
		acted = true
	}
	return acted
}

// deliver sends a webhook: a new one, or one of the last few again, whichever machine had it.
func (m *nightMachine) deliver() {
	n := m.night
	n.mu.Lock()
	number := len(n.deliveries) - m.random.IntN(3)
	if number < 0 || number == len(n.deliveries) {
		number, n.deliveries = len(n.deliveries), append(n.deliveries, nil)
	}
	n.mu.Unlock()
	body := fmt.Sprintf(`{"name": "delivery-%d", "text": "$(%s)"}`, number, nightTrap)
	if m.serve.origin == "" {
		return
	}
	status, id, err := postDelivery(m.serve.origin+m.trigger.URL, body, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", hmacOf([]byte(m.trigger.Secret), body)))
	switch {
	case err != nil, status == http.StatusServiceUnavailable && m.full:
	case status == http.StatusCreated || status == http.StatusOK:
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.deliveries[number] == nil {
			n.tally["deliveries"]++
		} else {
			n.tally["repeated deliveries"]++
		}
		n.deliveries[number] = append(n.deliveries[number], task.ID(id))
	default:
		m.Errorf("delivery %d gets status %d\n%s", number, status, m.serveLog())
	}
}

// contend claims the prize, or releases it. It also tries for the task that the prize blocks.
func (m *nightMachine) contend() {
	if m.outage > 0 {
		return // a claim whose answer is lost would keep the prize from everybody
	}
	n := m.night
	hold := func(held bool) (was bool) {
		n.mu.Lock()
		defer n.mu.Unlock()
		was, n.prizeHeld = n.prizeHeld, held
		return was
	}
	if m.token != "" {
		hold(false)
		m.now().must("taskboard", "release", "prize", "--as", "ann", "--token", m.token)
		m.token = ""
		return
	}
	if m.try("claim", "gated", "--as", "ann").code == 0 {
		n.note("early", "gated")
	}
	r := m.try("claim", "prize", "--as", "ann", "--lease", "1000h", "--json")
	var claimed api.Task
	if r.code != 0 || json.Unmarshal([]byte(r.stdout), &claimed) != nil {
		return
	}
	m.token = claimed.Claim.Token
	n.count("pulled claims", 1)
	if hold(true) {
		n.note("overlap", "prize")
	}
}

// editBoard is a move of the person's own git on the board. Any git command may fail on a lock.
func (m *nightMachine) editBoard() {
	p, notes := m.person, fmt.Sprintf("notes%d.txt", m.index)
	p.world = m.now()
	p.moves++
	p.expectFiles()
	commit := func(name string) bool {
		subject := fmt.Sprintf("By hand %d.%d", m.index, p.moves)
		if p.run("git", "add", name).code != 0 || p.run("git", "commit", "-q", "-m", subject, name).code != 0 {
			return false
		}
		p.subjects = append(p.subjects, subject)
		m.night.count("commits by hand on the board", 1)
		return true
	}
	switch m.random.IntN(4) {
	case 0:
		id := fmt.Sprintf("typed-%d-%d", m.index, len(m.typed))
		p.write(id+".md", todoFile(id, forWorker))
		if commit(id + ".md") {
			m.typed = append(m.typed, task.ID(id))
		}
	case 1:
		p.edit(notes)
		commit(notes)
	case 2:
		p.edit(notes)
		p.run("git", "add", notes)
	default:
		p.edit(notes)
	}
}

// editCode is a move of the person in the shop's checkout or, beside the second machine, of the colleague who pushes to the site.
func (m *nightMachine) editCode() {
	if m.index == 0 {
		p := m.night.shop.person
		before := len(p.subjects)
		p.commitList()
		p.move()
		m.night.count("commits by hand in the code", len(p.subjects)-before)
		return
	}
	p := m.night.site.person
	p.moves++
	p.edit("theirs.txt")
	p.must("git", "add", "theirs.txt")
	p.tryCommit()
	if p.pushToColleagues() {
		m.night.count("pushes by a colleague", 1)
	}
}

// pushToColleagues may lose to a landing.
func (p *shopPerson) pushToColleagues() bool {
	p.must("git", "pull", "-q", "--rebase")
	return p.run("git", "push", "-q").code == 0
}
