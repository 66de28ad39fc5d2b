package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"taskboard/gitsync"
	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/hooks"
	"taskboard/scan"
	"taskboard/scan/advice"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Finding is a fault, which stops the board or leaves it unguarded, or a warning of something that may be meant.
type Finding struct {
	Check   string `json:"check"`
	Cause   string `json:"cause"`
	Fix     string `json:"fix"`
	Warning bool   `json:"warning"`
}

// The values of a finding's Warning.
const isFault, isWarning = false, true

// Diagnosis is what is wrong with a clone. It is OK if there are only warnings.
type Diagnosis struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
	// Clones are this clone and the others that it knows of, where the git remote arbitrates.
	Clones []KnownClone `json:"clones,omitempty"`
	Error  *Error       `json:"error,omitzero"`
}

// KnownClone is a clone of the board.
type KnownClone = gitsync.KnownClone

type doctor struct {
	ctx      context.Context
	options  Options
	repo     *git.Repo
	clone    *gitsync.Clone
	view     gitsync.View
	findings []Finding
	clones   []KnownClone
}

// Doctor examines the board in dir through a copy of its database, so that it changes nothing.
func Doctor(ctx context.Context, dir string, o Options) Diagnosis {
	d := doctor{ctx: ctx, options: o, findings: []Finding{}}
	if err := d.examine(dir); err != nil {
		d.relay("board", isFault, advice.Error(err), "mend that, and run `taskboard doctor` again")
	}
	if slices.ContainsFunc(d.findings, func(f Finding) bool { return !f.Warning }) {
		return Diagnosis{Findings: d.findings, Clones: d.clones, Error: &Error{Failed, "this clone has faults"}}
	}
	return Diagnosis{OK: true, Findings: d.findings, Clones: d.clones}
}

func (d *doctor) add(check string, level bool, fix, format string, args ...any) {
	d.findings = append(d.findings, Finding{check, fmt.Sprintf(format, args...), fix, level})
}

// relay adds the board's own messages, each of which ends in its fix, or else gets the given one.
func (d *doctor) relay(check string, level bool, messages, fix string) {
	for message := range strings.SplitSeq(messages, "\n") {
		cause, own, _ := strings.Cut(message, "; ")
		d.add(check, level, cmp.Or(own, fix), "%s", cause)
	}
}

func (d *doctor) examine(dir string) error {
	if !d.programs(dir) {
		return nil
	}
	repo, err := git.Open(dir)
	if errors.Is(err, git.ErrNotRepo) {
		d.add("git", isFault, "run `taskboard init "+dir+"`", "the board is not a git repository of its own")
		return nil
	} else if err != nil {
		return err
	}
	d.repo, d.clone = repo, gitsync.Unopened(repo, d.options)
	scratch, err := os.MkdirTemp("", "taskboard-doctor-")
	defer func() { _, _ = d.clone.Close(), os.RemoveAll(scratch) }()
	if err != nil {
		return err
	}
	if err := d.access(); err != nil {
		return err
	}
	missing, err := hooks.Missing(d.ctx, repo)
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		d.add("hooks", isFault, "run `taskboard init "+dir+"`", "git would not run the board's %s", strings.Join(missing, ", "))
	}
	local, unreadable := d.clone.Local()
	if unreadable != nil {
		d.relay("settings", isFault, unreadable.Error(), "mend "+d.clone.Home("local.yaml"))
	}
	pending, err := d.database(scratch)
	if err != nil {
		return err
	}
	if err := cmp.Or(d.files(pending), d.workTree()); err != nil || unreadable != nil {
		return err
	}
	if name := d.view.Policy.Arbiter; name != "" && cmp.Or(d.options.Arbiter, local.Arbiter) == "" {
		d.add("arbiter", isFault, "set TASKBOARD_ARBITER, or `arbiter` in "+d.clone.Home("local.yaml"), "the policy names the arbiter %s, but this clone has no connection, so it claims nothing", name)
	}
	if err := d.otherClones(); err != nil {
		return err
	}
	if err := d.tasks(append(d.commands(local), d.repos(local)...)); err != nil {
		return err
	}
	return d.standings()
}

// otherClones goes by what the remote said last.
func (d *doctor) otherClones() (err error) {
	policy := d.view.Policy
	if !d.clone.RemoteArbitrates(policy) {
		return nil
	}
	d.clones, err = d.clone.KnownClones()
	if err != nil {
		return err
	}
	_, unclear := d.clone.Arbiter(d.ctx, policy)
	if heldBack := cmp.Or(unclear, d.clone.HeldBack(policy)); heldBack != nil {
		d.relay("arbiter", isFault, heldBack.Error(), "run `taskboard sync`")
	}
	return nil
}

// programs reports whether git is good enough to go on.
func (d *doctor) programs(dir string) bool {
	if proc.Find("taskboard", dir) != nil {
		self, _ := os.Executable()
		d.add("path", isWarning, "add "+filepath.Dir(self)+" to PATH", "taskboard is not on PATH, where agent programs and completion look for it")
	}
	out, err := proc.Command(d.ctx, dir, nil, "git", "version").Output()
	var major, minor int
	_, _ = fmt.Sscanf(string(out), "git version %d.%d", &major, &minor)
	switch version := major*1000 + minor; {
	case err != nil:
		d.add("git", isFault, "install git 2.38 or later", "git cannot start: %v", err)
	case version < 2031:
		d.add("git", isFault, "install git 2.38 or later", "git %d.%d is too old", major, minor)
	case version < 2038:
		d.add("git", isWarning, "install git 2.38 or later", "git %d.%d is too old for `taskboard sync`", major, minor)
		fallthrough
	default:
		return true
	}
	return false
}

// database brings a copy of the database up to date, and gives the number of changes that were not in git.
func (d *doctor) database(scratch string) (pending int, err error) {
	b, damage, err := gitsync.OpenCopy(d.repo, scratch, d.options)
	d.clone = b
	if damage != nil {
		d.add("database", isFault, "`taskboard reconcile` rebuilds it from git, and keeps the damaged file", "%s is damaged: %v", b.Home("board.db"), damage)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot read %s: %w", b.Home("board.db"), err)
	}
	_, newest, err := b.Read().OutboxSpan()
	if err != nil && !errors.Is(err, store.ErrReplaced) { // a new database owes nothing
		return 0, err
	}
	err = b.Write(d.ctx, func(tx *gitsync.Tx) error {
		d.view = tx.View()
		entries, err := tx.Outbox()
		pending = len(slices.DeleteFunc(entries, func(e store.Entry) bool { return e.Seq > newest }))
		return err
	})
	d.view.Reader = b.Read() // the view outlasts the transaction
	return pending, err
}

func (d *doctor) files(pending int) error {
	faulty, err := d.view.FaultyFiles()
	for _, f := range faulty {
		for _, p := range f.Faults() {
			if f.Path == config.PolicyFile {
				d.add("policy", isFault, p.Fix+", and commit", "%s:%d: %s", p.Path, max(p.Line, 1), p.Cause)
			} else {
				d.add("quarantine", isFault, p.Fix+", and commit", "%s:%d is quarantined: %s", p.Path, max(p.Line, 1), p.Cause)
			}
		}
	}
	switch busy := d.repo.Busy(d.view.Branch); {
	case busy != nil && pending > 0:
		d.relay("pending", isFault, fmt.Sprintf("changes not yet committed: %d, since %v", pending, busy), "let git finish")
	case busy != nil:
		d.relay("git", isWarning, busy.Error(), "let git finish")
	case pending > 0:
		d.add("pending", isWarning, "`taskboard reconcile` commits them, or says what stops it", "changes not yet committed: %d", pending)
	}
	return err
}

func (d *doctor) workTree() error {
	branch, _, err := d.repo.Head()
	if err != nil {
		return err
	}
	if branch != d.view.Branch {
		d.add("branch", isWarning, "`git switch "+d.view.Branch+"`", "%s is checked out, but only %s is live", cmp.Or(branch, "a detached HEAD"), d.view.Branch)
	}
	edits, err := d.repo.Edits(d.ctx)
	var paths []string
	for _, e := range edits {
		if d.view.Policy.IsTask(e.Path) || e.Path == config.PolicyFile {
			paths = append(paths, e.Path)
		}
	}
	if paths != nil {
		d.add("uncommitted", isWarning, "commit them; `taskboard serve --watch` commits task files as they are saved", "uncommitted edits are not live: %s", someOf(paths))
	}
	return err
}

// commands checks the programs that this clone has registered, and gives the errors that it found.
func (d *doctor) commands(local config.Local) (told []string) {
	tools := map[string]config.Tool{"notify": local.Notify.Tool}
	for name, agent := range local.Agents {
		tools["agent "+name] = agent.Tool
	}
	for name, tool := range local.Tools {
		tools["tool "+name] = tool
	}
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		tool := tools[name]
		if !filepath.IsAbs(tool.Dir) {
			tool.Dir = filepath.Join(d.clone.Workspace(), tool.Dir)
		}
		if len(tool.Command) == 0 {
			continue
		}
		if err := tool.Secrets.Unread; err != nil {
			d.add("commands", isFault, "add it again, with its --env", "%s: %v", name, err)
			told = append(told, err.Error())
		}
		if err := proc.Find(tool.Command[0], tool.Dir); err != nil {
			d.add("commands", isFault, "install the program, or correct it in "+d.clone.Home("local.yaml"), "%s: %v", name, err)
			told = append(told, err.Error())
		}
	}
	return told
}

// tasks gives each trouble once, with the tasks that have it.
func (d *doctor) tasks(told []string) error {
	rows, _, err := d.view.List(store.Filter{})
	if err != nil {
		return err
	}
	troubled, lacking := map[string][]string{}, map[string][]string{}
	for _, row := range rows {
		t, err := d.view.Find(row.ID)
		if err != nil {
			return err
		}
		troubles := task.Warnings(t, d.view.Facts)
		followUp := task.Task{Spec: task.Spec{Type: task.Work, Assignee: t.Then}, Marks: task.Marks{Status: task.Todo}}
		for _, t := range []task.Task{t, followUp} {
			// Asking reads the settings, and tasks that are alike in this lack the same.
			kind := fmt.Sprintln(t.Marks.Status, t.Type, t.Assignee, t.Verify, t.ToolName, t.WorkIn, t.When.IsZero())
			if _, asked := lacking[kind]; !asked {
				lacking[kind], err = scan.Unattended(d.clone, d.view, t, advice.Shell)
				if err != nil {
					return err
				}
			}
			troubles = append(troubles, lacking[kind]...)
		}
		for _, trouble := range troubles {
			troubled[trouble] = append(troubled[trouble], string(t.ID))
		}
	}
	for _, trouble := range slices.Sorted(maps.Keys(troubled)) {
		if ids := slices.Compact(slices.Sorted(slices.Values(troubled[trouble]))); !slices.ContainsFunc(told, func(err string) bool { return strings.Contains(trouble, err) }) {
			d.relay("tasks", isWarning, someOf(ids)+": "+trouble, "check its schedule with `taskboard next "+ids[0]+"`, and this machine's clock")
		}
	}
	return nil
}

func someOf(names []string) string {
	if len(names) > 5 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:5], ", "), len(names)-5)
	}
	return strings.Join(names, ", ")
}

// access asks the system, without writing, whether this user may write where a change to the board does.
func (d *doctor) access() error {
	repo := d.repo
	args := []string{"rev-parse", "--path-format=absolute", "--git-dir"}
	for _, name := range []string{"objects", "objects/pack", "refs/heads", "logs/HEAD"} {
		args = append(args, "--git-path", name)
	}
	out, err := repo.Run(d.ctx, args...)
	if err != nil {
		return err
	}
	paths := append([]string{repo.Dir}, strings.Split(strings.TrimSpace(string(out)), "\n")...)
	paths = append(paths, repo.Home(), repo.Home("board.db"), repo.Home("db.lock"), repo.Home("open.lock"), repo.Home("locks"), repo.Home("logs"))
	var closed []string
	var cause error
	for _, path := range paths {
		err := unix.Access(path, unix.W_OK)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			closed, cause = append(closed, path), err
		}
	}
	if closed != nil {
		d.add("access", isFault, "give this user leave to write there, or mount the disk for writing",
			"the board can be read but not changed: %v: %s", cause, someOf(closed))
	}
	return nil
}

// standings says who is paused, resting or out of budget.
func (d *doctor) standings() error {
	states, err := d.clone.States()
	if err != nil {
		return err
	}
	if states.Paused != "" {
		wait := advice.Wait(*task.ClonePaused(states.Paused))
		d.add("agents", isWarning, wait.Fix, "%s", wait.Why)
		return nil
	}
	standings, err := scan.Standings(d.ctx, d.clone, d.view)
	for _, name := range slices.Sorted(maps.Keys(standings)) {
		if s := standings[name]; !s.Ready() {
			d.add("agents", isWarning, s.Fix, "%s", s.Reason)
		}
	}
	return err
}
