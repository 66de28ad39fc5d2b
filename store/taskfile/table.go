package taskfile

import (
	"strconv"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// A Field is one key of a definition: how its value is read and written, and how each front end offers it.
type Field struct {
	Key task.Key
	Value
	// Format2 says that a format 1 program would pass over the key. On a format 1 board it is a
	// person's own and has no effect. A command that sets it raises the format; see RenameOwnKeys.
	Format2 bool
	// Usage is the help of its flag, and Flag that flag's name if it is not the key's with dashes.
	Usage, Flag string
	// About describes its MCP argument. It is in every prompt, so most keys do without.
	About string
	// NoArgument keeps it from MCP.
	NoArgument bool
	// Place is where the editor has it, if at all.
	Place       Place
	Label, Hint string
}

// A Place is a part of the editor.
type Place string

// The places.
const (
	PlaceText Place = "text"
	PlaceSide Place = "side"
	PlaceWhen Place = "when"
	PlaceMore Place = "more"
)

// Fields lists the keys in the order of help and the editor. A file has them in that of task.Spec.
func Fields() []Field { return table }

type spec = task.Spec

var table = []Field{
	{Key: keyTitle, Value: word(func(s *spec) *string { return &s.Title }, readLine),
		Usage: "the `TITLE`, on one line", Place: PlaceText, Label: "Title"},
	{Key: keyBody, Value: paragraphs(func(s *spec) *string { return &s.Body }),
		Usage: "the `TEXT` that says what to do", Place: PlaceText, Label: "What to do", Hint: "Markdown"},
	{Key: "acceptance", Value: paragraphs(func(s *spec) *string { return &s.Acceptance }),
		Usage: "the `CRITERIA` that a result must meet", About: "What the result must meet",
		Place: PlaceText, Label: "Acceptance criteria", Hint: "What a result must meet"},
	{Key: keyAssignee, Value: word(func(s *spec) *task.Assignee { return &s.Assignee }, byText(readAssignee)),
		Usage: "`WHO` does it: @NAME, @new:NAME, @new or @human", About: "@NAME, @new:NAME (fresh conversation) or @human; none: anyone may claim",
		Place: PlaceSide, Label: "Assignee", Hint: "@agent, @new:agent or @human"},
	{Key: keyPriority, Value: value(Number, func(s *spec) *int { return &s.Priority }, byText(readPriority), showPriority),
		Usage: "1 (low) to 5 (high), as `N`; the default is 3", About: "1 low to 5 high", Place: PlaceSide, Label: "Priority"},
	{Key: keyType, Value: value(Line, func(s *spec) *task.Type { return &s.Type }, byText(readType), showType),
		Usage: "`TYPE`: work, approval, human_input, tool_job or plan", About: "work, approval, human_input or tool_job", Place: PlaceSide, Label: "Type"},
	{Key: "labels", Value: list(func(s *spec) *[]string { return &s.Labels }, readLabels),
		Flag: "label", Usage: "a `LABEL`", Place: PlaceSide, Label: "Labels", Hint: "Separated by commas"},
	{Key: keyBlockedBy, Value: list(func(s *spec) *[]task.ID { return &s.BlockedBy }, readBlockers),
		Usage: "the tasks that must be done first, by `ID`", About: "Ids that must be done first",
		Place: PlaceSide, Label: "Blocked by", Hint: "Ids, separated by commas"},
	{Key: keyApproval, Value: value(Switch, func(s *spec) *bool { return &s.RequireApproval }, readBool, strconv.FormatBool),
		Usage: "a person reviews the result", About: "A person reviews the result", Place: PlaceSide, Label: "A person reviews the result"},
	{Key: keyWhen, Value: value(Schedule, func(s *spec) *schedule.When { return &s.When }, nil, schedule.When.String)},
	{Key: keyThen, Value: word(func(s *spec) *task.Assignee { return &s.Then }, byText(readAssignee)),
		Usage: "for an approval: the `@AGENT` that acts once it is approved", About: "For an approval: the @NAME that acts once it is approved",
		Place: PlaceMore, Label: "Once approved", Hint: "The @agent that acts"},
	{Key: keyExpires, Value: value(Time, func(s *spec) *time.Time { return &s.Expires }, readTime, showTime),
		Usage: "cancel it at this `TIME`, or after a duration such as 2h", About: "Cancel at this time, or after e.g. 2h",
		Place: PlaceMore, Label: "Expires", Hint: "A time, or 4h from now"},
	{Key: keyExpiresAfter, Value: value(Duration, func(s *spec) *time.Duration { return &s.ExpiresAfter }, readDuration, showDuration), Format2: true,
		Usage: "cancel it this `DURATION` after it is ready", NoArgument: true, Place: PlaceMore, Label: "Expires once ready, after", Hint: "4h"},
	{Key: keySteps, Value: Value{Shape: Steps}, Format2: true,
		Usage: "for a plan: its steps, as a YAML `LIST`", NoArgument: true, Place: PlaceText, Label: "Steps of a plan", Hint: "- First step\n- Second step"},
	{Key: "timeout", Value: value(Duration, func(s *spec) *time.Duration { return &s.Timeout }, readDuration, showDuration),
		Usage: "stop a run after this `DURATION` (default: 30m)", Place: PlaceMore, Label: "Timeout", Hint: "30m"},
	{Key: "max_attempts", Value: value(Number, func(s *spec) *int { return &s.MaxAttempts }, byText(readAttempts), showAttempts), Format2: true,
		Usage: "run it up to `N` times until it succeeds (default: 1)", Place: PlaceMore, Label: "Attempts", Hint: "1"},
	{Key: "parent", Value: word(func(s *spec) *task.ID { return &s.Parent }, byText(readID)),
		Usage: "the `ID` of the task that it is part of", Place: PlaceMore, Label: "Parent", Hint: "An id"},
	{Key: "verify", Value: word(func(s *spec) *string { return &s.Verify }, readTool),
		Usage: "the `TOOL` that checks the result", Place: PlaceMore, Label: "Verified by", Hint: "A tool"},
	{Key: keyWorkIn, Value: word(func(s *spec) *string { return &s.WorkIn }, readRepo), Format2: true,
		Usage: "the `REPO` in which it is done, tested and landed", Place: PlaceMore, Label: "Work in", Hint: "A repository"},
	{Key: keyMarket, Value: word(func(s *spec) *string { return &s.Market }, readMarket),
		Usage: "the `MARKET` whose hours count: NYSE, XETRA, LSE or one from the policy", Place: PlaceMore, Label: "Market", Hint: "NYSE, XETRA or LSE"},
	{Key: keyToolName, Value: word(func(s *spec) *string { return &s.ToolName }, readTool),
		Usage: "for a tool job: the `TOOL` to poll", Place: PlaceMore, Label: "Tool to poll"},
	{Key: "job_type", Value: word(func(s *spec) *string { return &s.JobType }, readLine),
		Usage: "for a tool job: a `WORD` that the tool is given", Place: PlaceMore, Label: "Job type"},
	{Key: keyMarketOpen, Value: value(Switch, func(s *spec) *bool { return &s.OnlyWhenMarketOpen }, readBool, strconv.FormatBool),
		Flag: "only-when-market-open", Usage: "skip occurrences while the market is closed", Place: PlaceMore, Label: "Market hours only"},
	{Key: keyThenMarketOpen, Value: value(Switch, func(s *spec) *bool { return &s.ThenWhenMarketOpen }, readBool, strconv.FormatBool), Format2: true,
		Usage: "for an approval: its follow-up waits until the market is open", Place: PlaceMore, Label: "Once approved, wait for the market"},
	{Key: "catchUp", Value: value(Switch, func(s *spec) *bool { return &s.CatchUp }, readBool, strconv.FormatBool),
		Flag: "catch-up", Usage: "make up the latest missed occurrence (the default); --catch-up=false does not", Place: PlaceMore, Label: "Catch up"},
	{Key: keyInput, Value: paragraphs(func(s *spec) *string { return &s.Input }), Format2: true,
		Usage: "give its agents the text in `FILE` as data; - is stdin", NoArgument: true},
	{Key: keyCreated, Value: value(Time, func(s *spec) *time.Time { return &s.Created }, readTime, showTime),
		Usage: "the `TIME` from which the schedule counts (default: now)", NoArgument: true},
}
