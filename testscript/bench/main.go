// Bench times whole taskboard processes beside plain git, Taskwarrior,
// Backlog.md and beads, and prints Markdown tables. It knows the product only as a user
// does: by its commands, its files and its commits.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// section is one table of the report.
type section struct {
	name, title string
	measure     func(*bench, *table) error
}

func sections() []section {
	return []section{
		{"start", "Starting the program", start},
		{"index", "Building the index from git", index},
		{"ready", "Listing all ready work", ready},
		{"reads", "Reading", reads},
		{"writes", "Writing, each with its commit", writes},
		{"plans", "A plan", plans},
		{"hooks", "A person's commit", hooks},
		{"beside", "A person's commits beside a busy board", beside},
		{"peers", "One task, beside other boards", peers},
		{"drain", "Draining trivial tasks", drain},
		{"code", "Landing code", code},
		{"contention", "Claiming and finishing at once", contention},
		{"crowd", "Many writers", crowd},
		{"clones", "Claiming from several clones", clones},
		{"serve", "A running `serve`", serve},
		{"memory", "Peak memory", memory},
		{"transcript", "Transcripts", transcripts},
		{"history", "A long history", history},
		{"chain", "A long chain of blockers", chain},
		{"dependants", "One task with many dependants", dependants},
		{"year", "A year of an hourly plan", year},
		{"disk", "The size of `.git`", disk},
	}
}

// scale is how much is measured.
type scale struct {
	// sizes are the boards' numbers of tasks, ascending.
	sizes []int
	// A command is timed up to samples times, but not again once it has used up its budget.
	samples int
	budget  time.Duration
	// starts is how often the program is started, and that of format 1 if buildsFormat1 is set.
	starts        int
	buildsFormat1 bool
	// limit is how long one command of another board may take.
	limit time.Duration
	// drained is the number of tasks to drain, of which the shell loop does only looped.
	drained, looped int
	// In each of rounds, each of the workers claims and finishes perWorker tasks.
	rounds, workers, perWorker int
	idle                       time.Duration
	writeBacks                 int
	// In each of rounds, so many clients write at once: as processes, perClient times each.
	clients, perClient int
	// tries is how often a person commits in each way.
	tries int
	// claims is how many the clones make between them.
	claims int
	// landed is the number of tasks that land in a repository of so many files.
	landed, files int
	// steps is the size of a plan.
	steps int
	// flood is how many bytes an agent prints.
	flood int64
	year  yearScale
	// commits is the shorter of the two histories that are read.
	commits int
	// The larger size of each shape.
	chain, dependants int
}

func fullScale() scale {
	return scale{
		sizes: []int{1000, 10_000, 100_000}, samples: 21, budget: 3 * time.Second, limit: 45 * time.Second, starts: 1000, buildsFormat1: true,
		drained: 1000, looped: 100, rounds: 3, workers: 16, perWorker: 5, idle: 31 * time.Second, writeBacks: 10_000,
		commits: 55_000, chain: 5000, dependants: 1000, flood: 500e6, claims: 32, landed: 100, files: 10_000, steps: 500,
		year:    yearScale{day: 24, hours: 8760, kept: 720, days: 33},
		clients: 32, perClient: 8, tries: 50,
	}
}

func quickScale() scale {
	return scale{
		sizes: []int{20, 40, 60}, samples: 1, limit: 45 * time.Second, starts: 1,
		drained: 4, looped: 2, rounds: 1, workers: 3, perWorker: 1, idle: 50 * time.Millisecond, writeBacks: 8,
		commits: 50, chain: 20, dependants: 20, flood: 1e5, claims: 4, landed: 2, files: 50, steps: 5,
		year:    yearScale{day: 1, hours: 12, kept: 4, days: 2},
		clients: 3, perClient: 1, tries: 1,
	}
}

// size is that of the board on which the targets are judged.
func (s scale) size() int { return s.sizes[len(s.sizes)/2] }

func (s scale) smallest() int { return s.sizes[0] }
func (s scale) largest() int  { return s.sizes[len(s.sizes)-1] }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	if len(args) > 1 && args[0] == peakArg {
		return printPeak(args[1:], stdout, stderr)
	}
	o, err := parse(args, stderr)
	if err != nil {
		return err
	}
	b, err := newBench(ctx, o)
	if err != nil {
		return err
	}
	defer func() {
		b.bd.stop()
		_ = os.RemoveAll(b.scratch)
	}()
	if _, err := io.WriteString(stdout, b.setting(args)); err != nil {
		return err
	}

	var failures []error
	for _, s := range o.sections {
		start, t := time.Now(), &table{title: s.title}
		if err := errors.Join(s.measure(b, t), b.dropClones()); err != nil {
			t.note("**This section failed**, so its table is incomplete.")
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
		}
		// An interrupted section still gives the rows that it has.
		if _, err := io.WriteString(stdout, t.String()); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		_, _ = fmt.Fprintf(stderr, "bench: %s took %.1f s\n", s.name, time.Since(start).Seconds())
	}
	return errors.Join(failures...)
}

type options struct {
	scale
	sections []section
	keep     string
}

func parse(args []string, stderr io.Writer) (o options, err error) {
	var names []string
	for _, s := range sections() {
		names = append(names, s.name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	only := flags.String("only", strings.Join(names, ","), "the `sections` to run")
	sizes := flags.String("sizes", "", "the boards' numbers of `tasks`; targets are judged on the middle one (default 1000,10000,100000)")
	quick := flags.Bool("quick", false, "a smoke run on tiny boards, whose figures mean nothing")
	limit := flags.Duration("limit", fullScale().limit, "how long one command of another board may take")
	flags.StringVar(&o.keep, "keep", "", "keep the binary and the generated boards in `DIR`, and use the boards again")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q; pick sections with -only", flags.Arg(0))
	}
	o.scale = fullScale()
	if *quick {
		o.scale = quickScale()
	}
	o.limit = *limit
	for name := range strings.SplitSeq(*only, ",") {
		at := slices.Index(names, strings.TrimSpace(name))
		if at < 0 {
			return o, fmt.Errorf("-only: there is no section %q; choose from %s", name, strings.Join(names, ","))
		}
		o.sections = append(o.sections, sections()[at])
	}
	if *sizes == "" {
		return o, nil
	}
	// Each sample uses up tasks that have no blocker.
	least := 10 * (o.samples + 1)
	o.sizes = nil
	for text := range strings.SplitSeq(*sizes, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < least {
			return o, fmt.Errorf("-sizes: %q is not a number of at least %d; give a list such as 1000,10000", text, least)
		}
		o.sizes = append(o.sizes, n)
	}
	slices.Sort(o.sizes)
	o.sizes = slices.Compact(o.sizes)
	return o, nil
}
