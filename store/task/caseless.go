package task

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Caseless gives the form in which labels and names compare: in any script, neither
// case matters nor whether an accent was typed as part of its letter.
func Caseless(text string) string {
	return strings.ToLower(strings.ToUpper(norm.NFC.String(text)))
}
