package config

import "testing"

func TestRaiseFormat(t *testing.T) {
	for typed, want := range map[string]string{
		"":                                  "format: 2\n",
		"# ours\n":                          "format: 2\n# ours\n",
		"format: 2\n":                       "format: 2\n",
		"# format: 1\nformat: 1  # why\n":   "# format: 1\nformat: 2  # why\n",
		"lead: @ada\r\nFormat: \"1.0\"\r\n": "lead: @ada\r\nformat: 2\r\n",
		"format:\nbranch: dev\n":            "format: 2\nbranch: dev\n",
		"format:\n  1\nbranch: dev\n":       "format: 2\nbranch: dev\n",
		"---\r\n  branch: dev\r\n":          "---\r\n  format: 2\r\n  branch: dev\r\n",
		"{lead: jörg, format: 1}":           "{lead: jörg, format: 2}",
		"{branch: dev}":                     "{format: 2, branch: dev}",
		"\ufeffformat: 1\n":                 "format: 2\n",
	} {
		got, err := RaiseFormat([]byte(typed))
		if err != nil || string(got) != want {
			t.Errorf("%q became %q (%v), want %q", typed, got, err, want)
		}
	}
	for _, typed := range []string{"people: [ada\n", "format: 3\n"} {
		if got, err := RaiseFormat([]byte(typed)); err == nil {
			t.Errorf("%q became %q", typed, got)
		}
	}
}

func TestPolicyFormat(t *testing.T) {
	for text, want := range map[string]int{"": 1, "format: 1": 1, "format: 2": 2, string(NewPolicy("", "")): 2} {
		p, problems, err := ParsePolicy([]byte(text))
		if err != nil || problems != nil || p.Format != want {
			t.Errorf("%q has format %d (%v, %v), want %d", text, p.Format, problems, err, want)
		}
	}
}
