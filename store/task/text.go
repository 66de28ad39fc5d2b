package task

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold puts text on one line, with one space for each run of blanks and control codes.
func Fold(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// Bare drops what does not matter in a key or a fixed word: case, _, - and spaces.
func Bare(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(strings.TrimSpace(word)))
}

// OneLine is Fold, cut to at most limit characters.
func OneLine(text string, limit int) string {
	line := []rune(Fold(text))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// Plural gives a noun as it stands after the number n.
func Plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// Either lists two or more choices, as in "a, b or c".
func Either(choices []string) string {
	last := len(choices) - 1
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// Hides reports whether r would hide or reorder the text around it, or be obeyed by a terminal.
func Hides(r rune) bool {
	return r != '\n' && r != '\t' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// Dollars shows cents, and more digits only where cents would hide the amount.
func Dollars(amount float64) string {
	if amount > 0 && amount < 0.01 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// paragraphs puts a blank line between two texts, if neither is empty.
func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Caseless gives the form in which labels and names compare: in any script, neither
// case matters nor whether an accent was typed as part of its letter.
func Caseless(text string) string {
	return strings.ToLower(strings.ToUpper(norm.NFC.String(text)))
}

// SameName reports whether two names are one person's.
func SameName(a, b string) bool { return Caseless(a) == Caseless(b) }
