package web

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"taskboard/cmd/httpapi"
	"taskboard/store/config"
)

// tolerance is how far a signed timestamp may be from now, either way.
const tolerance = 5 * time.Minute

// authentic reports whether a delivery comes from someone who has the secret, and gives its id, if it has one.
// Under a signature the id is made only of what is signed, or one overheard request could make any number of tasks.
func authentic(h http.Header, body []byte, secret string, now time.Time) (id string, ok bool) {
	if secret == "" {
		return "", false
	}
	switch {
	case signedAsStandard(h, body, secret, now):
		return h.Get("Webhook-Id"), true
	case same(h.Get("X-Hub-Signature-256"), "sha256="+hex.EncodeToString(sign([]byte(secret), body))):
		return fmt.Sprintf("%x", sha256.Sum256(body)), true
	case same(httpapi.Bearer(h), secret):
		return cmp.Or(h.Get("Webhook-Id"), h.Get("Idempotency-Key")), true
	}
	return "", false
}

// signedAsStandard follows Standard Webhooks, where a sender that changes its secret gives several signatures.
func signedAsStandard(h http.Header, body []byte, secret string, now time.Time) bool {
	id, stamp := h.Get("Webhook-Id"), h.Get("Webhook-Timestamp")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || id == "" || seconds < now.Add(-tolerance).Unix() || seconds > now.Add(tolerance).Unix() {
		return false
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, config.SecretPrefix))
	if err != nil || len(key) == 0 {
		return false
	}
	want := "v1," + base64.StdEncoding.EncodeToString(sign(key, append([]byte(id+"."+stamp+"."), body...)))
	return slices.ContainsFunc(strings.Fields(h.Get("Webhook-Signature")), func(given string) bool { return same(given, want) })
}

func sign(key, content []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(content)
	return mac.Sum(nil)
}
