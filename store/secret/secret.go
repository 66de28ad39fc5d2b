// Package secret tells which values are secrets, and masks them in text. It is
// pure: where the values come from, and where the text goes, is the caller's business.
package secret

import (
	"regexp"
	"strings"
	"sync"
)

// minLength is the length of the shortest secret. Anything shorter also occurs in ordinary text.
const minLength = 8

var (
	// These are matched against a name in lower case.
	secretName = pattern(`secret|passw(or)?d|passphrase|credential|(key|token)s?([^a-z]|$)|[^a-z](pass|pwd)$`)
	pathName   = pattern(`[^a-z](file|path|dir)$`)
	countName  = pattern(`tokens|limit|max|budget`)

	number      = pattern(`^[0-9_.,]+$`)
	yesOrNo     = pattern(`(?i)^(disabled|required|optional)$`)
	placeholder = pattern(`\{(conversation|taskboard)\}|^\$\{?[A-Z_]+\}?$`)
	path        = pattern(`^(~|\.\.?)?/|^[\w.-]+(/[\w.-]+)+\.[a-z]{2,4}$`)
	// One key in 64 that is written in base64 starts with a slash.
	base64Text = pattern(`^[A-Za-z0-9+/]{20,}=*$`)
	jumbled    = pattern(`[+=]|([A-Z][a-z0-9]{0,2}){4}`)
)

// urlPassword has one group that matches: the password. It never takes in a
// quote or a backslash, so masking it leaves JSON well formed.
var urlPassword = pattern(`://(?:[^\s/:"\\?#]{0,256}:([^\s/"\\?#]{1,1000})@|[^\s"\\]{0,1000}?[?&]password=([^\s"'\\&#]{1,1000}))`)

// keywordPassword finds the password among PostgreSQL's `keyword=value` settings, in single quotes or not.
var keywordPassword = pattern(`(?:^|\s)password\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(\S+))`)

// pattern compiles an expression when it is first needed, and not at each start of the program.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// In reports whether a KEY=VALUE pair holds a secret: it is named like one, or has a URL or a connection string with a password.
func In(pair string) bool {
	name, value, _ := strings.Cut(pair, "=")
	return isSecret(name, value) || len(urlPasswords(value)) > 0 || connectionPassword(value) != ""
}

func isSecret(name, value string) bool {
	name, value = strings.ToLower(name), strings.TrimSpace(value)
	switch {
	case len(value) < minLength, !secretName().MatchString(name):
		return false
	case strings.HasPrefix(name, "git_config_key_"): // the name of one of git's settings
		return false
	case yesOrNo().MatchString(value), placeholder().MatchString(value):
		return false
	case countName().MatchString(name) && number().MatchString(value):
		return false
	}
	return !isPath(name, value)
}

func isPath(name, value string) bool {
	if pathName().MatchString(name) {
		return true
	}
	random := base64Text().MatchString(value) && jumbled().MatchString(value)
	return path().MatchString(value) && !random
}

// Options gives a command's options as KEY=VALUE pairs, from `--name=value`, `--name value` and `NAME=value`.
func Options(command []string) (pairs []string) {
	for i, word := range command {
		name, _, joined := strings.Cut(word, "=")
		switch {
		case strings.ContainsAny(name, " \t\n"):
		case joined:
			pairs = append(pairs, word)
		case strings.HasPrefix(word, "--") && i+1 < len(command) && !strings.HasPrefix(command[i+1], "-"):
			pairs = append(pairs, word+"="+command[i+1])
		}
	}
	return pairs
}

// span is where a secret lies in a text. It is only recognised with what stands between from and to.
type span struct{ from, start, end, to int }

func urlPasswords(text string) (spans []span) {
	_, rest, _ := strings.Cut(text, "://")
	if !strings.Contains(rest, "@") && !strings.Contains(rest, "password=") {
		return nil
	}
	for _, at := range urlPassword().FindAllStringSubmatchIndex(text, -1) {
		start, end := max(at[2], at[4]), max(at[3], at[5])
		if !placeholder().MatchString(text[start:end]) {
			spans = append(spans, span{at[0], start, end, at[1]})
		}
	}
	return spans
}

// connectionPassword gives the password, as it is written, in a connection string such as "host=db password=...", or "".
func connectionPassword(value string) string {
	if !strings.Contains(value, "password") {
		return ""
	}
	found := keywordPassword().FindStringSubmatch(value)
	if found == nil || placeholder().MatchString(found[1]+found[2]) {
		return ""
	}
	return found[1] + found[2]
}
