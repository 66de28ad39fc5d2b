package taskfile

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bom = "\ufeff"

// Text turns any bytes into the normal form of a body or a comment: decoded
// according to its byte order mark, valid UTF-8 with U+FFFD for what is not
// text, LF line ends, no blank lines before it and no blanks after it.
func Text(raw []byte) string { return tidy(toUTF8(raw)) }

func toUTF8(raw []byte) string {
	// The decoders replace what they cannot read; they do not fail.
	text, _, _ := transform.Bytes(utf.BOMOverride(transform.Nop), raw)
	return string(text)
}

func tidy(text string) string {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	text = strings.ReplaceAll(text, "\x00", "\ufffd")
	text = strings.ReplaceAll(text, bom, "")
	text = strings.ReplaceAll(toLF(text), "\r", "\n")
	return strings.TrimRightFunc(text[len(leadingBlankLines(text)):], unicode.IsSpace)
}

// An encoding is how a file was saved, so that it can be saved so again.
type encoding struct {
	mark string
	// cr is set if every line ends in a lone CR. The decoded text has LF.
	cr bool
}

const (
	markLittle = "\xff\xfe"
	markBig    = "\xfe\xff"
)

// decode gives the text of a file. If there is no fault, encode gives the
// same bytes back.
func decode(data []byte) (string, encoding, *fault) {
	var enc encoding
	for _, mark := range [...]string{bom, markLittle, markBig} {
		if bytes.HasPrefix(data, []byte(mark)) {
			enc.mark = mark
		}
	}
	text := toUTF8(data)
	enc.cr = !strings.Contains(text, "\n") && strings.Contains(text, "\r")
	if enc.cr {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") && (enc.mark == "" || bytes.Equal(enc.encode(text), data)) {
		return text, enc, nil
	}
	bad := max(0, strings.IndexFunc(text, func(r rune) bool { return r == 0 || r == utf8.RuneError }))
	return text, enc, faultf("save the file as UTF-8", "the text is not Unicode").at(1 + strings.Count(text[:bad], "\n"))
}

func (e encoding) encode(text string) []byte {
	if e.cr {
		text = strings.ReplaceAll(text, "\n", "\r")
	}
	order := utf.LittleEndian
	switch e.mark {
	case markBig:
		order = utf.BigEndian
	case markLittle:
	default:
		return []byte(e.mark + text)
	}
	// The encoder replaces what it cannot write; it does not fail.
	data, _ := utf.UTF16(order, utf.IgnoreBOM).NewEncoder().Bytes([]byte(bom + text))
	return data
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func withEOL(text, eol string) string { return strings.ReplaceAll(toLF(text), "\n", eol) }

// cutLine splits off the first line with its line end.
func cutLine(text string) (line, rest string) {
	if i := strings.IndexByte(text, '\n'); i >= 0 {
		return text[:i+1], text[i+1:]
	}
	return text, ""
}

func eolOf(line string) string {
	if strings.HasSuffix(line, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func trimEnd(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }

func indentOf(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsSpace))]
}

func leadingBlankLines(text string) string {
	return text[:strings.LastIndexByte(indentOf(text), '\n')+1]
}

// cutTrailingBlankLines splits text after its last line that is not blank.
func cutTrailingBlankLines(text string) (filled, blank string) {
	end := len(trimEnd(text))
	if end > 0 {
		rest, _ := cutLine(text[end:])
		end += len(rest)
	}
	return text[:end], text[end:]
}

// Data is Text for bytes from outside. A control code, which a file would have to spell out at length, becomes U+FFFD too.
func Data(raw []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, Text(raw))
}
