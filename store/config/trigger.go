package config

import (
	"crypto/rand"
	"strings"

	"taskboard/store/task"
)

const (
	// SecretPrefix opens a trigger's secret. The rest is in base64, as Standard Webhooks has it.
	SecretPrefix = "whsec_"
	secretPair   = "TRIGGER_SECRET="
)

// Trigger lets whoever has its secret make copies of one task.
type Trigger struct {
	From    task.ID `yaml:"from"`
	Secrets Secrets `yaml:",inline"`
}

// NewTrigger makes a secret, and stores it as those of commands are.
func NewTrigger(from task.ID) (_ Trigger, secret string, err error) {
	// Letters and digits need no quoting anywhere, and 52 of them are base64 with no padding.
	secret = SecretPrefix + (rand.Text() + rand.Text())[:52]
	stored, err := storeSecrets([]string{secretPair + secret})
	return Trigger{from, stored}, secret, err
}

// Secret is "" if it could not be read.
func (t Trigger) Secret() string {
	for _, pair := range t.Secrets.Pairs {
		secret, found := strings.CutPrefix(pair, secretPair)
		if found {
			return secret
		}
	}
	return ""
}

func (r *reader) trigger(parent entry) (t Trigger) {
	for _, e := range r.entries(parent, task.Bare) {
		switch e.normal {
		case "from":
			t.From = task.ID(r.text(e))
		case "privateenv":
			t.Secrets.File = r.text(e)
		default:
			r.unknown(e, "from", "private_env")
		}
	}
	if t.From == "" || t.Secrets.File == "" {
		r.fault(parent.line, "remove it, and run `taskboard trigger add`", "the trigger %s needs from and private_env", parent.key)
	}
	return t
}
