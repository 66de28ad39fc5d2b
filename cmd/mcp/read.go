package mcp

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func listTasks(c call) (object, error) {
	f := api.Filter{
		Text: c.text("text"), Statuses: c.values("status"), Types: c.values("type"), Assignees: c.values("assignee"), Labels: c.values("labels"),
		Mine: c.flag("mine"), All: c.flag("all"), Paging: api.Paging{Limit: min(cmp.Or(c.number("limit"), 20), 100), Offset: c.number("offset")},
	}
	query := c.board.List
	if c.flag("ready") {
		query = c.board.Ready
	}
	found, err := query(c.ctx, f)
	if err != nil {
		return nil, err
	}
	result := objectOf(found.Quarantine)
	page, room := []object{}, maxResult-envelope-len(encode(result))
	for _, row := range found.Tasks {
		brief := objectOf(row)
		maps.DeleteFunc(brief, func(name string, value any) bool {
			return name == "path" || slices.Contains([]string{`""`, "[]", "false"}, encode(value))
		})
		if found.IDs[row.ID] {
			brief["quarantined"] = true
		}
		room -= len(encode(brief.fit(maxRow))) + 1
		if room < 0 {
			break
		}
		page = append(page, brief)
	}
	result["tasks"] = page
	return paged(result, f.Offset+len(page), found.Total), nil
}

func paged(result object, next, total int) object {
	result["total"] = total
	if next < total {
		result["next_offset"] = next
	}
	return result
}

func show(c call) (object, error) {
	t, err := c.board.Show(c.ctx, api.Ref{ID: c.text("id")})
	if err != nil {
		return nil, err
	}
	result, wait := objectOf(t), t.Wait
	if wait != nil && !t.Status.Closed() {
		if wait.Code == "blockers" {
			wait.Fix, wait.Remedy = "see blocked_by", task.Remedy{}
		}
		result["waiting"] = wait.Worded(inTools).String()
	}
	part := c.text("part")
	if part == "" {
		return result.fit(maxResult), nil
	}
	if part == "brief" {
		result[part], err = c.board.Brief(c.ctx, api.Ref{ID: string(t.ID)})
		if err != nil {
			return nil, err
		}
	}
	field, known := result[part]
	if !known {
		return nil, task.Invalid("%s has no part %q; name a field of its result, such as body, acceptance, comments or brief", t.ID, task.OneLine(part, 40))
	}
	return pageOf(field, c.number("offset")), nil
}

// pageOf gives as much of a field as fits a result, from an offset in bytes.
func pageOf(field any, offset int) object {
	whole, isText := field.(string)
	if !isText {
		whole = encode(field)
	}
	from := min(offset, len(whole))
	for from < len(whole) && !utf8.RuneStart(whole[from]) {
		from--
	}
	page := prefix(whole[from:], maxResult-envelope)
	for len(encode(page)) > maxResult-envelope {
		page = prefix(page, len(page)*3/4)
	}
	return paged(object{"text": page}, from+len(page), len(whole))
}
