package testscript

import (
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// A powerStory is a script during which the power is cut. It runs in the board's folder, and writes below $OUT what the world learns.
type powerStory struct {
	name, script string
	noBoard      bool
	prepare      func(world)
	verify       func(afterCut)
	// committed holds "FILE: TEXT": once the script has written to that file, the text must be on the branch, with no help.
	committed []string
	// from is a file that the script makes before the first cut.
	from string
	// personsGit leaves out the cuts that reorder folders, against which git itself does nothing.
	personsGit bool
	moreKinds  []cutKind
	// stride is the step through the states between acknowledgements.
	stride int
	// needs match paths without whose syncs some cut must do harm.
	needs []string
}

// preparePowerBoard makes a board on which a person has staged, unstaged and untracked work, and gives that work.
func preparePowerBoard(top world, prepare func(world)) (edits string) {
	top.must("git", "init", "-q", "--template=", "ws/tasks")
	top.must("taskboard", "init", "ws/tasks")
	w := top.in("ws/tasks")
	w.must("taskboard", "create", "Edited", "--id", "edited", "--body", "first\n\nmiddle\n\nlast\n\nend")
	if prepare != nil {
		prepare(w)
	}
	path := ask[api.Task](w, "show", "edited").Path
	w.write(path, strings.Replace(w.read(path), "first", "staged", 1))
	w.must("git", "add", path)
	w.write(path, strings.Replace(w.read(path), "last", "unstaged", 1))
	w.write("untracked.txt", "mine")
	return w.uncommitted()
}

func (a afterCut) count(title string) int {
	return ask[api.List[api.Row]](a.world, "list", "--all", title).Total
}

func powerStories() []powerStory {
	return []powerStory{{
		name: "init", noBoard: true, from: "init", stride: 1,
		script: `taskboard init ws/tasks >/dev/null; echo ok >$OUT/init`,
		verify: func(a afterCut) {
			if !strings.Contains(a.read(".git/hooks/pre-commit"), "taskboard") || a.must("git", "config", "merge.taskboard.driver") == "" {
				a.Errorf("the hooks are gone")
			}
		},
		needs: []string{`/HEAD$`},
	}, {
		name: "create", stride: 3, moreKinds: []cutKind{intentAhead},
		script:    `taskboard create Newborn >$OUT/create`,
		verify:    func(a afterCut) { a.expectOnce("the task", a.count("Newborn"), a.said("create")) },
		committed: []string{"create: Newborn"},
		needs:     []string{`refs/heads$`, `main\.lock$`, `\.pack$`, `objects/pack$`, `^ws/tasks$`, `landing\.tmp`, `\.git/(taskboard-)?index`},
	}, {
		name: "claim and done", stride: 5,
		script: `taskboard claim edited --as puller >$OUT/claim; taskboard done edited -m finished --as puller >$OUT/done`,
		verify: func(a afterCut) {
			status := ask[api.Task](a.world, "show", "edited").Status
			if a.said("claim") && status == task.Todo || a.said("done") && status != task.Done {
				a.Errorf("the task is %s", status)
			}
			a.expectOnce("the result", a.countComments("edited", "finished"), a.said("done"))
		},
		committed: []string{"done: finished"},
	}, {
		name: "a person's commit", personsGit: true, stride: 3,
		prepare: func(w world) {
			w.write("typed.md", "---\nid: typed\ntitle: Draft\n---\n")
			w.commit("Draft")
		},
		// The file is the editor's to sync.
		script: `printf -- '---\nid: typed\ntitle: Handwritten\n---\n' >typed.md; sync typed.md
			git commit -q -m 'By hand' typed.md; echo ok >$OUT/commit`,
		verify: func(a afterCut) {
			a.expectOnce("the task", a.count("Handwritten"), a.said("commit"))
			if !a.said("commit") {
				// What a cut leaves of a git command that is under way is for the person to clear up, as after a kill.
				a.must("sh", "-c", "rm -f .git/*.lock .git/refs/heads/*.lock; git checkout -q HEAD typed.md")
			}
		},
		committed: []string{"commit: Handwritten"},
		needs:     []string{`objects/..$`},
	}, {
		name: "a run and a follow-up", stride: 11,
		prepare: func(w world) {
			w.must("taskboard", "agent", "add", "worker", "--", "sh", "-c", `echo $TASKBOARD_TASK >>$0; echo result`, w.path("../../elsewhere/ran"))
			w.must("taskboard", "create", "Daily", "--id", "daily", "--assignee", "@worker", "--cron", "0 8 * * *", "--tz", "UTC")
			w.must("taskboard", "create", "Buy", "--id", "buy", "--type", "approval", "--then", "@worker")
			w.must("taskboard", "approve", "buy")
		},
		script: `export ` + crashClock(1) + `; taskboard scan --drain >/dev/null; echo ok >$OUT/scan`,
		verify: func(a afterCut) {
			a.with(crashClock(1)).must("taskboard", "scan", "--drain")
			ran := a.outside("ran")
			daily := strings.Count(ran, "daily")
			a.expectOnce("the run", daily, a.said("scan"))
			a.expectOnce("the follow-up", strings.Count(ran, "\n")-daily, a.said("scan"))
			a.expectOnce("the result", a.countComments("daily", "result"), a.said("scan"))
		},
		committed: []string{"scan: result"},
	}, {
		name: "a landing", stride: 23, prepare: prepareShop, verify: verifyShop,
		script: `taskboard scan --drain >/dev/null; echo ok >$OUT/scan`,
		needs:  []string{`^shop/\.git/refs/heads$`, `^shop/\.git/objects/..$`},
	}, {
		name: "a landing on a commit that git did not sync", from: "scan", stride: 1, prepare: prepareShop, verify: verifyShop,
		script: `git -C ../../shop commit -q --allow-empty -m Mine; taskboard scan --drain >/dev/null; echo ok >$OUT/scan`,
	}, {
		name: "sync and the arbiter", stride: 17,
		prepare: func(w world) {
			w.must("git", "init", "-q", "--bare", "--template=", "../../elsewhere/remote.git")
			w.must("git", "remote", "add", "origin", w.path("../../elsewhere/remote.git"))
			w.must("taskboard", "create", "Shared", "--id", "shared")
			w.must("taskboard", "sync")
			other := world{w.TB, w.TempDir(), w.env}
			other.must("git", "clone", "-q", w.path("../../elsewhere/remote.git"), "tasks")
			other.in("tasks").must("taskboard", "comment", "shared", "-m", "theirs")
			other.in("tasks").must("taskboard", "sync")
		},
		script: `taskboard comment shared -m ours >$OUT/comment; taskboard sync >$OUT/sync; taskboard claim shared --as puller >$OUT/claim`,
		verify: func(a afterCut) {
			a.expectOnce("their comment", a.countComments("shared", "theirs"), a.said("sync"))
			if status := ask[api.Task](a.world, "show", "shared").Status; a.said("claim") && status != task.InProgress {
				a.Errorf("the task is %s", status)
			}
			a.must("taskboard", "sync")
			a.expectOnce("their comment", a.countComments("shared", "theirs"), true)
			a.expectOnce("our comment", a.countComments("shared", "ours"), a.said("comment"))
		},
	}, {
		name: "settings, the API and a trigger", stride: 7,
		prepare: func(w world) { w.must("taskboard", "create", "Triage", "--id", "triage", "--status", "backlog") },
		script: `taskboard tool add mail --env API_TOKEN=made-up-0123456789 -- true >/dev/null; echo ok >$OUT/tool
			taskboard --json trigger add issues --from triage >$OUT/trigger
			taskboard --json serve --web 0 >$OUT/serve &
			trap "kill $!; wait" EXIT
			until test -s $OUT/serve; do kill -0 $!; sleep 0.1; done
			link=$(grep -o 'http[^"]*' $OUT/serve) secret=$(sed -n 's/.*"secret": *"\([^"]*\)".*/\1/p' $OUT/trigger)
			post() { curl -fsS --noproxy '*' -o /dev/null -H "Authorization: Bearer $1" -H 'Content-Type: application/json' -d "$3" "${link%/?token=*}$2"; }
			post "${link#*token=}" /api/v1/tasks '{"set": {"title": "Posted"}}'
			post "$secret" /triggers/issues '{}'`,
		verify: func(a afterCut) {
			tools, triggers := a.must("taskboard", "tool", "list"), a.must("taskboard", "trigger", "list")
			a.expectOnce("the tool", strings.Count(tools, "mail"), a.said("tool"))
			secrets := a.run("sh", "-c", "cat ../../home/config/taskboard/secrets/*.json").stdout
			a.expectOnce("the tool's secret", strings.Count(secrets, "made-up-0123456789"), strings.Contains(tools, "mail"))
			a.expectOnce("the trigger", min(1, strings.Count(triggers, "issues")), a.said("trigger"))
			if _, token, served := strings.Cut(a.outside("serve"), "token="); served {
				token, _, _ = strings.Cut(token, `"`)
				a.must("grep", "-q", token, a.read(".git/taskboard/web-token"))
			}
			a.expectOnce("the posted task", a.count("Posted"), a.answers > 0)
			a.expectOnce("the delivered task", a.count("Triage")-1, a.answers > 1)
		},
		needs: []string{`secrets$`},
	}}
}

func prepareShop(w world) {
	shop := w.in("../../shop")
	w.must("git", "init", "-q", "--template=", shop.dir)
	for _, name := range []string{"work.txt", "untouched.txt", "mine.txt"} {
		shop.write(name, "start\n")
	}
	shop.commit("Start")
	shop.write("mine.txt", "edited\n")
	w.must("taskboard", "repo", "add", "shop", shop.dir, "--", "true")
	w.must("taskboard", "agent", "add", "coder", "--", "sh", "-c", `echo coder >>$0; echo line >work.txt; mkdir -p new; echo line >new/file.txt`, w.path("../../elsewhere/ran"))
	w.must("taskboard", "create", "Work", "--id", "work", "--work-in", "shop", "--assignee", "@coder", "--max-attempts", "2")
}

func verifyShop(a afterCut) {
	shop := a.in("../../shop")
	landings := func() int { return strings.Count(shop.must("git", "log", "--format=%B", "main"), "Task: work") }
	done := func() bool { return ask[api.List[api.Row]](a.world, "list", "--status", "done").Total == 1 }
	if a.said("scan") && !done() {
		a.Errorf("the task is not done")
	}
	landed := landings()
	a.expectOnce("the landing", landed, done())
	// An interrupted run has its second attempt a minute later.
	a.with(crashClock(1)).must("taskboard", "scan", "--drain")
	a.with(crashClock(2)).must("taskboard", "scan", "--drain")
	a.expectOnce("the landing", landings(), true)
	if ran := a.outside("ran"); !done() || landed == 1 && ran != "coder\n" {
		a.Errorf("done: %t, after the runs %q", done(), ran)
	}
	if files := shop.must("git", "grep", "", "main"); files != "main:mine.txt:start\nmain:new/file.txt:line\nmain:untouched.txt:start\nmain:work.txt:line" {
		a.Errorf("the target holds\n%s", files)
	}
	if status := shop.must("git", "status", "--porcelain"); status != " M mine.txt" || shop.read("mine.txt") != "edited\n" || shop.exists(".git/index.lock") {
		a.Errorf("the person's checkout has\n%s", status)
	}
	shop.must("git", "fsck", "--strict", "--no-dangling")
}
