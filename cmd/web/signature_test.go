package web

import (
	"net/http"
	"testing"
	"time"
)

// The values are the example in GitHub's "Validating webhook deliveries".
func TestGitHubsExample(t *testing.T) {
	const secret, body = "It's a Secret to Everybody", "Hello, World!"
	h := http.Header{"X-Hub-Signature-256": {"sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}}
	id, ok := authentic(h, []byte(body), secret, time.Now())
	if !ok || id == "" {
		t.Fatalf("got %q, %v", id, ok)
	}
	h.Set("Webhook-Id", "unsigned")
	h.Set("Idempotency-Key", "unsigned")
	if again, _ := authentic(h, []byte(body), secret, time.Now()); again != id {
		t.Errorf("a header that is not signed made the id %q", again)
	}
	if _, ok := authentic(h, []byte(body+" "), secret, time.Now()); ok {
		t.Error("another body passed")
	}
}

// The values are those with which the libraries of Standard Webhooks are tested.
func TestStandardWebhooksExample(t *testing.T) {
	const secret, body, id = "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", `{"test": 2432232314}`, "msg_p5jXN8AQM9LWM0D4loKWxJek"
	const signature = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
	for _, c := range []struct {
		id, signature, body string
		age                 int64
		want                bool
	}{
		{id, signature, body, 0, true},
		{id, "v1,b2xk v1a,b3RoZXI= " + signature, body, 0, true},
		{id, signature, body, 300, true},
		{id, signature, body, -300, true},
		{id, signature, body, 301, false},
		{id, signature, body, -301, false},
		{id, signature, body + " ", 0, false},
		{"other", signature, body, 0, false},
		{id, "v2" + signature[2:], body, 0, false},
		{id, "", body, 0, false},
	} {
		h := http.Header{"Webhook-Id": {c.id}, "Webhook-Timestamp": {"1614265330"}, "Webhook-Signature": {c.signature}}
		got, ok := authentic(h, []byte(c.body), secret, time.Unix(1614265330+c.age, 0))
		if ok != c.want || ok && got != id {
			t.Errorf("%+v: got %q, %v", c, got, ok)
		}
	}
}

func TestAFullTriggerHasRoomAMinuteLater(t *testing.T) {
	in, start := intake{made: map[string][]time.Time{}}, time.Now()
	for range mostPerMinute {
		in.made["a"] = append(in.made["a"], start)
	}
	if !in.full("a", start.Add(59*time.Second)) || in.full("b", start) || in.full("a", start.Add(time.Minute)) {
		t.Error("the limit is not one trigger's, for one minute")
	}
}
