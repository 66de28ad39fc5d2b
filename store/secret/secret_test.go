package secret_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"taskboard/store/secret"
)

func TestWhatIsASecret(t *testing.T) {
	for want, pairs := range map[bool][]string{
		true: {
			"API_KEY=sk-made-up-1", "apiKey=made-up-1", "GH_TOKEN_2=made-up-1", "PGPASSWORD=12345678", "DB_PASS=made up 1", "CLIENT_SECRET=made-up-1",
			"AWS_SECRET_ACCESS_KEY=/aLrXUtnFEMI/K7MDENG/bPxRfiCYMADEUPKEY12", "DATABASE_URL=postgres://app:pw@db/x", "DSN=postgres://db/x?user=a&password=pw",
			"DSN=host=db password=made-up-1", "DSN=password = 'made up' host=db",
		},
		false: {
			"REGION=europe-west4", "MAX_TOKENS=10", "MAX_TOKENS=100000000", "API_KEY=short", "USE_TOKEN=true", "PASSWORD_LOGIN=disabled",
			"SSH_KEY=/home/pat/.ssh/id_ed25519", "SSH_KEY=~/keys/deploy", "TLS_KEY=/Users/Pat/Library/Keys/deploy", "TLS_KEY=certs/server.pem", "TOKEN_FILE=token.txt",
			"KEYBOARD=us-international", "TOKENIZER=cl100k_base", "PWD=somewhere", "GIT_CONFIG_KEY_0=safe.directory", "SESSION_KEY={conversation}",
			"URL=http://localhost:8080/a@b", "URL=ssh://git@example.com:22/x", "DSN=host=db password=${PASSWORD}", "HINT=ask for the password",
		},
	} {
		for _, pair := range pairs {
			if secret.In(pair) != want {
				t.Errorf("%s: want %v", pair, want)
			}
		}
	}
}

func masker() secret.Masker {
	return secret.New(append(secret.Options([]string{"run", "--model", "large-model", "--api-key", "given-as-option"}),
		"A_KEY=abcdefgh", "B_KEY=efgh-ijkl", `C_KEY=say "a&b" twice`, "PEM_KEY=first-line\r\nsecond-line\n", "DB=postgres://app:long%21password@db/x",
		"DSN=host=db password='two made-up words' user=app"))
}

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"abcdefgh, abcdefgh": "***, ***",
		"<abcdefgh-ijkl>":    "<***>",
		`["say \"a&b\" twice", "say \"a\u0026b\" twice"]`: `["***", "***"]`,
		"?q=say+%22a%26b%22+twice":                        "?q=***",
		"first-line\nsecond-line":                         "***\n***",
		"it is two made-up words":                         "it is ***",
		"long!password":                                   "***",
		"large-model given-as-option":                     "large-model ***",
		"https://ada:p@ss@example.com/a@b":                "https://ada:***@example.com/a@b",
		"redis://:pw@cache db://h/x?password=pw&a=1":      "redis://:***@cache db://h/x?password=***&a=1",
		"postgres://app:${PASSWORD}@db":                   "postgres://app:${PASSWORD}@db",
		`{"a":"http://h:80","b":"x@y"}`:                   `{"a":"http://h:80","b":"x@y"}`,
	} {
		if got := masker().Mask(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestAStreamIsMaskedLikeItsWholeText(t *testing.T) {
	m := masker()
	piece := rapid.SampledFrom([]string{"abcdefgh", "-ijkl", " https://ada:pw@example.com ", "\n", strings.Repeat("x", 8185), strings.Repeat("abcdefgh.", 2000)})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 20).Draw(t, "pieces"), "")
		size := rapid.SampledFrom([]int{3, 1000, 32 << 10}).Draw(t, "size")
		var got strings.Builder
		w := m.Writer(&got)
		for rest := text; rest != ""; rest = rest[min(size, len(rest)):] {
			if _, err := w.Write([]byte(rest[:min(size, len(rest))])); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Flush(); err != nil || got.String() != m.Mask(text) {
			t.Fatalf("the stream differs from the text (%v)", err)
		}
	})
}

func TestAStreamHoldsBackOnlyWhatMayBeASecret(t *testing.T) {
	for text, want := range map[string]string{
		"Working...":                   "Working...",
		"one\nthe key is abcd":         "one\nthe key is ",
		"the key is abcdefgh-":         "the key is ",
		"the key is abcdefgh.":         "the key is ***.",
		"at https:/":                   "at https",
		"at https://ada:p":             "at https",
		"at https://ada:pw@host. Now.": "at https://ada:***@host. Now.",
	} {
		var got strings.Builder
		if _, err := masker().Writer(&got).Write([]byte(text)); err != nil || got.String() != want {
			t.Errorf("of %q, %q was passed on, want %q (%v)", text, got.String(), want, err)
		}
	}
}
