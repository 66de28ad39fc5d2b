package config

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"taskboard/store/task"
)

// BoardFormat is the format of a new board, and the newest that this program reads.
const BoardFormat = 2

const (
	// noArbiter turns the arbiter off. In format 1 it is a board's name like any other.
	noArbiter = "none"
	// namedNone is how format 2 spells that name.
	namedNone = "postgres:none"
)

// FormatLine is the line of a policy that has BoardFormat.
func FormatLine() string { return fmt.Sprintf("format: %d", BoardFormat) }

// RaiseFormat gives the policy file with BoardFormat, and all else as it was typed.
func RaiseFormat(data []byte) ([]byte, error) {
	r := reader{path: PolicyFile}
	doc := r.document(data)
	if _, _, err := r.settings(doc, BoardFormat); err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	raised := putFormat(text, doc)
	policy, _, err := ParsePolicy(raised)
	if err != nil {
		return nil, err
	}
	if policy.Format != BoardFormat {
		return nil, task.Invalid("this change needs `%s` in %s; write that line there, and commit", FormatLine(), PolicyFile)
	}
	if policy.NoArbiter {
		before, _, _ := ParsePolicy(data)
		if before.Arbiter != "" {
			return keepArbiterName(raised)
		}
	}
	return raised, nil
}

// keepArbiterName respells the name of a board that is called none in PostgreSQL.
func keepArbiterName(raised []byte) ([]byte, error) {
	value := regexp.MustCompile(`(?im)^([^#\n]*\barbiter["']?\s*:\s*["']?)` + noArbiter)
	kept := value.ReplaceAll(raised, []byte("${1}"+namedNone))
	policy, _, err := ParsePolicy(kept)
	if err == nil && policy.Arbiter == "" {
		err = task.Invalid("this change needs `%s` and `arbiter: %s` in %s; write those lines there, and commit", FormatLine(), namedNone, PolicyFile)
	}
	return kept, err
}

func putFormat(text []byte, doc *yaml.Node) []byte {
	eol := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		eol = "\r\n"
	}
	splice := func(from, to int, with string) []byte { return slices.Concat(text[:from], []byte(with), text[to:]) }
	if doc == nil || len(doc.Content[0].Content) == 0 {
		return splice(0, 0, FormatLine()+eol)
	}
	settings := doc.Content[0]
	for pair := range slices.Chunk(settings.Content, 2) {
		if task.Bare(pair[0].Value) == "format" {
			at := offset(text, pair[0])
			old := regexp.MustCompile(`^[^:]*:(\s*["']?[0-9.]+["']?|[ \t]*(~|null|""|''))?`).Find(text[at:])
			return splice(at, at+len(old), FormatLine())
		}
	}
	first := settings.Content[0]
	at := offset(text, first)
	if settings.Style&yaml.FlowStyle != 0 {
		return splice(at, at, FormatLine()+", ")
	}
	return splice(at, at, FormatLine()+eol+strings.Repeat(" ", first.Column-1))
}

// offset is the byte at which a node begins. The parser counts lines, and characters in them, from 1.
func offset(text []byte, n *yaml.Node) int {
	line, column := 1, 1
	for i, r := range string(text) {
		if line == n.Line && column == n.Column {
			return i
		}
		column++
		if r == '\n' {
			line, column = line+1, 1
		}
	}
	return len(text)
}
