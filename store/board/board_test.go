package board

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/secret"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// TestMain seeds the properties. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := cmp.Or(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "60")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const apiKey = "made-up-key-123"

// monday is an hour before the NYSE opens.
func monday() task.Facts {
	return task.Facts{Now: time.Date(2027, time.January, 4, 13, 30, 0, 0, time.UTC), Clone: "here", Market: "NYSE", Failures: 2, Lease: 2 * time.Hour}
}

// write is one operation, with time acting before and after it as it does on a board.
func write(s *store.Store, f task.Facts, work func(*Tx) error) error {
	return s.Write(func(inner *store.Tx) error {
		tx := &Tx{Tx: inner, Masker: func() secret.Masker { return config.Local{}.Masker([]string{"API_KEY=" + apiKey}) }}
		tx.Policy.Limits = config.Limits{Depth: 2, TasksPerRun: 3}
		tx.Facts = f
		if err := cmp.Or(tx.Tick(), work(tx)); err != nil {
			return err
		}
		return tx.Tick()
	})
}

func create(s *store.Store, f task.Facts, id task.ID, edit func(*task.Spec)) task.Task {
	spec := task.Defaults()
	spec.Title, spec.Created = "Untitled", f.Now
	edit(&spec)
	err := write(s, f, func(tx *Tx) error {
		_, err := tx.Create(taskfile.File{ID: id, Spec: spec, Status: task.Todo}, "create", task.System())
		return err
	})
	return must(must(s, err).Read().Find(id))
}

func apply(s *store.Store, f task.Facts, id task.ID, e task.Event) (change task.Change, err error) {
	err = write(s, f, func(tx *Tx) (err error) {
		change, err = tx.Apply(must(tx.Find(id)), e)
		return err
	})
	return change, err
}

func open(t *testing.T, dir string) *store.Store {
	s := must(store.Open(dir))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func rowIDs(rows []store.Row) (ids []task.ID) {
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func TestOfManyConnectionsOneClaims(t *testing.T) {
	dir := t.TempDir()
	stores, errs := make([]*store.Store, 16), make([]error, 16)
	var racers sync.WaitGroup
	for i := range stores {
		racers.Go(func() { stores[i] = open(t, dir) })
	}
	racers.Wait()
	create(stores[0], monday(), "prize", func(*task.Spec) {})
	for i, s := range stores {
		racers.Go(func() {
			_, errs[i] = apply(s, monday(), "prize", task.Event{Action: task.ActionClaim, Actor: task.Actor{Name: "bob"}})
		})
	}
	racers.Wait()
	if rest := slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, task.ErrConflict) }); len(rest) != 1 || rest[0] != nil {
		t.Errorf("besides conflicts got %v, want one success", rest)
	}
}

func TestSearch(t *testing.T) {
	s := must(store.Memory())
	defer func() { _ = s.Close() }()
	for id, title := range map[task.ID]string{
		"t-01": `Research "NVDA" earnings`, "t-02": "Buy OR sell NEAR the close", "t-03": "Don't drop 100% of tasks; -- ever",
		"t-04": "Überweisung im Café", "t-05": "Отчёт о прибыли", "t-06": "東京の市場を調べる", "t-07": "修复login问题", "t-08": "API設計",
		"t-09": "बाज़ार रिपोर्ट", "t-10": "تقرير السوق", "t-11": "Launch 🚀", "t-12": "시장 보고서", "t-13": "รายงานตลาด",
	} {
		create(s, monday(), id, func(spec *task.Spec) { spec.Title = title })
	}
	create(s, monday(), "t-14", func(spec *task.Spec) {
		spec.Body, spec.Acceptance, spec.Labels = "Save data/nvda.json", "Cites sources", []string{"urgent"}
	})
	renamed := create(s, monday(), "t-15", func(spec *task.Spec) { spec.Title = "Former" })
	spec := renamed.Spec
	spec.Title = "Latter"
	if err := write(s, monday(), func(tx *Tx) error { _, err := tx.Update(renamed, spec, task.System()); return err }); err != nil {
		t.Fatal(err)
	}

	type ids = []task.ID
	for text, want := range map[string]ids{
		"nvda": {"t-01", "t-14"}, "EARN res": {"t-01"}, "arnings": nil, "t-02": {"t-02"}, "former": nil, "latter": {"t-15"},
		"data/nvda.json": {"t-14"}, "cites urgent": {"t-14"},
		`"NVDA" earnings`: {"t-01"}, `"earnings`: {"t-01"}, `"`: {"t-01"}, "don't": {"t-03"}, "'": {"t-03"}, "%": {"t-03"}, "--": {"t-03"},
		"OR": {"t-02"}, "buy NEAR": {"t-02"}, "nvda OR buy": nil, "buy NOT sell": nil, "buy -sell": {"t-02"}, "(buy": {"t-02"},
		"text:buy": nil, "^sell": {"t-02"}, "*": nil, "_": nil, `\`: nil,
		"ÜBERW": {"t-04"}, "cafe": {"t-04"}, "cafe\u0301": {"t-04"}, "ОТЧЁТ приб": {"t-05"}, "市場": {"t-06"}, "市東": nil,
		"login": {"t-07"}, "api設計": {"t-08"}, "रिपोर्ट": {"t-09"}, "السوق": {"t-10"}, "🚀": {"t-11"}, "보고": {"t-12"}, "ตลาด": {"t-13"},
	} {
		rows, total, err := s.Read().List(store.Filter{Text: text})
		if got := rowIDs(rows); err != nil || total != len(want) || !slices.Equal(got, want) {
			t.Errorf("%q finds %v of %d (%v), want %v", text, got, total, err, want)
		}
	}
}

func TestReadyWorkIsOrderedByPriorityThenAgeThenID(t *testing.T) {
	s, f := must(store.Memory()), monday()
	defer func() { _ = s.Close() }()
	create(s, f, "e-low", func(spec *task.Spec) { spec.Priority = 1 })
	create(s, f, "d-old", func(*task.Spec) {})
	f.Now = f.Now.Add(time.Minute)
	create(s, f, "b-new", func(*task.Spec) {})
	create(s, f, "a-new", func(*task.Spec) {})
	create(s, f, "c-high", func(spec *task.Spec) { spec.Priority = 5 })
	rows, _, err := s.Read().Ready(store.Filter{}, f)
	if got, want := rowIDs(rows), []task.ID{"c-high", "d-old", "a-new", "b-new", "e-low"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}

func TestAnApprovalMakesOneFollowUpAndTellsWhoAsked(t *testing.T) {
	s, f := must(store.Memory()), monday()
	defer func() { _ = s.Close() }()
	create(s, f, "asker", func(*task.Spec) {})
	create(s, f, "buy", func(spec *task.Spec) {
		spec.Type, spec.Then, spec.Parent, spec.Title, spec.Body = task.Approval, "@trader", "asker", "Buy", "Ten shares."
	})
	approve := task.Event{Action: task.ActionApprove, Actor: task.Actor{Name: "ada", Person: true}}
	must(apply(s, f, "buy", approve))
	if _, err := apply(s, f, "buy", approve); !errors.Is(err, task.ErrConflict) {
		t.Errorf("a second approval gave %v, want a conflict", err)
	}
	rows, _, err := s.Read().Ready(store.Filter{Assignees: []task.Assignee{"@trader"}}, f)
	if err != nil || len(rows) != 1 || rows[0].Title != "Buy" || must(s.Read().Find(rows[0].ID)).Body != "Ten shares." {
		t.Errorf("got %+v (%v), want one task with the approved text", rows, err)
	}
	if told := must(s.Read().Comments("asker")); len(told) != 1 || told[0].Text != "Approval buy (Buy) was approved by ada" {
		t.Errorf("the task that asked was told %+v", told)
	}
}
