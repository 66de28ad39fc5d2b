package migrate

import (
	"strings"

	"taskboard/store/taskfile"
)

// cutSection takes out of markdown the section with the given heading.
func cutSection(markdown, title string) (section, rest string) {
	all := taskfile.Headings(markdown)
	for i, h := range all {
		if fold(h.Text) != fold(title) {
			continue
		}
		end := len(markdown)
		for _, next := range all[i+1:] {
			if next.Level <= h.Level {
				end = next.Start
				break
			}
		}
		return markdown[h.End:end], markdown[:h.Start] + markdown[end:]
	}
	return "", markdown
}

// paragraphs joins the parts that are not blank, with one blank line between.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if strings.TrimSpace(part) != "" {
			kept = append(kept, strings.Trim(part, "\n"))
		}
	}
	return strings.Join(kept, "\n\n")
}

// section is content under a heading, or nothing if content is blank.
func section(title, content string) string {
	if strings.TrimSpace(content) == "" {
		return ""
	}
	return paragraphs("## "+title, content)
}
