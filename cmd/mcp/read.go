package mcp

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"taskboard/cmd/api"
	"taskboard/scan"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

func listTasks(c call) (object, error) {
	f, err := api.Choice{Statuses: c.values("status"), Types: c.values("type"), Assignees: c.values("assignee")}.Narrow(store.Filter{
		Text: c.text("text"), Labels: c.values("labels"), All: c.flag("all"),
		Limit: min(cmp.Or(c.number("limit"), 20), 100), Offset: c.number("offset"),
	})
	if err != nil {
		return nil, err
	}
	v, err := c.board.Look(c.ctx)
	if err != nil {
		return nil, err
	}
	if c.flag("mine") {
		me, err := c.board.Actor(c.ctx, c.caller, v.Policy)
		if err != nil {
			return nil, err
		}
		f = board.Mine(f, me)
	}
	query := v.List
	if c.flag("ready") {
		query = func(f store.Filter) ([]store.Row, int, error) { return v.Ready(f, v.Facts) }
	}
	rows, total, err := query(f)
	if err != nil {
		return nil, err
	}
	quarantine, err := api.QuarantineOf(v.Reader)
	if err != nil {
		return nil, err
	}

	result := objectOf(quarantine)
	page, room := []object{}, maxResult-envelope-len(encode(result))
	for _, row := range rows {
		brief := objectOf(api.Row(row))
		maps.DeleteFunc(brief, func(name string, value any) bool {
			return name == "path" || slices.Contains([]string{`""`, "[]", "false"}, encode(value))
		})
		if quarantine.Tasks[row.ID] {
			brief["quarantined"] = true
		}
		room -= len(encode(brief.fit(maxRow))) + 1
		if room < 0 {
			break
		}
		page = append(page, brief)
	}
	result["tasks"] = page
	return paged(result, f.Offset+len(page), total), nil
}

func paged(result object, next, total int) object {
	result["total"] = total
	if next < total {
		result["next_offset"] = next
	}
	return result
}

func show(c call) (object, error) {
	v, err := c.board.Look(c.ctx)
	if err != nil {
		return nil, err
	}
	t, err := v.Get(c.text("id"))
	if err != nil {
		return nil, err
	}
	detail, err := api.DetailOf(v.Reader, t)
	if err != nil {
		return nil, err
	}
	result := objectOf(detail)
	if _, wait := task.Ready(t, v.Facts); wait != nil && !t.Status().Closed() {
		if wait.Code == "blockers" {
			wait.Fix, wait.Remedy = "see blocked_by", task.Remedy{}
		}
		result["waiting"] = wait.Worded(inTools).String()
	}
	part := c.text("part")
	if part == "" {
		return result.fit(maxResult), nil
	}
	result["brief"], err = scan.Brief(v, t)
	if err != nil {
		return nil, err
	}
	field, known := result[part]
	if !known {
		return nil, task.Invalid("%s has no part %q; name a field of its result, such as body, acceptance, comments or brief", t.ID, task.OneLine(part, 40))
	}
	whole, isText := field.(string)
	if !isText {
		whole = encode(field)
	}
	from := min(c.number("offset"), len(whole))
	for from < len(whole) && !utf8.RuneStart(whole[from]) {
		from--
	}
	page := prefix(whole[from:], maxResult-envelope)
	for len(encode(page)) > maxResult-envelope {
		page = prefix(page, len(page)*3/4)
	}
	return paged(object{"text": page}, from+len(page), len(whole)), nil
}
