package mcp

import (
	"os"
	"path/filepath"
	"strings"
)

// NamedHere reports whether an actor's name is of the kind that a server in the current folder gives its client.
func NamedHere(actor string) bool { return strings.HasSuffix(actor, folderSuffix()) }

func folderSuffix() string {
	dir, _ := os.Getwd()
	return "-" + word(filepath.Base(dir), "folder")
}

// word makes text fit to be part of an assignee.
func word(text, otherwise string) string {
	parts := strings.FieldsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	})
	text = strings.Join(parts, "-")
	if text == "" {
		return otherwise
	}
	return text[:min(len(text), 30)]
}
