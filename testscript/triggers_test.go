package testscript

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"taskboard/cmd/api"
)

// postDelivery posts a body as a proxy would pass it on. Headers come in pairs.
func postDelivery(url, body string, headers ...string) (status int, id string, err error) {
	req, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	req.Host = "hooks.example.org"
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	var made struct{ ID string }
	_ = json.NewDecoder(response.Body).Decode(&made) // a refusal is plain text
	return response.StatusCode, made.ID, nil
}

func (b webBoard) deliver(path, body string, headers ...string) (status int, id string) {
	status, id, err := postDelivery(b.origin+path, body, headers...)
	if err != nil {
		b.Error(err)
	}
	return status, id
}

func (b webBoard) answers(want int, path, body string, headers ...string) string {
	b.Helper()
	status, id := b.deliver(path, body, headers...)
	if status != want {
		b.Fatalf("%s with %q: status %d, want %d", path, headers, status, want)
	}
	return id
}

func triggerBoard(t *testing.T) (webBoard, api.Trigger) {
	w := newBoard(t)
	w.must("taskboard", "create", "Triage", "--id", "triage", "--status", "backlog")
	return serveWeb(w), ask[api.Trigger](w, "trigger", "add", "issues", "--from", "triage")
}

func hmacOf(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func TestADeliveryMakesOneTaskHoweverOftenItComes(t *testing.T) {
	t.Parallel()
	b, trigger := triggerBoard(t)
	const body = `{"issue": 812}`
	signed := []string{"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", hmacOf([]byte(trigger.Secret), body))}
	statuses, ids := make([]int, 100), make([]string, 100)
	var all sync.WaitGroup
	for i := range ids {
		all.Go(func() { statuses[i], ids[i] = b.deliver(trigger.URL, body, signed...) })
	}
	all.Wait()
	counts := map[int]int{}
	for i, status := range statuses {
		if ids[i] == ids[0] {
			counts[status]++
		}
	}
	if counts[http.StatusCreated] != 1 || counts[http.StatusOK] != 99 {
		t.Fatalf("got %v with %v", statuses, ids)
	}

	_ = b.process.Process.Kill()
	_ = b.process.Wait()
	b = serveWeb(b.world)
	if id := b.answers(http.StatusOK, trigger.URL, body, signed...); id != ids[0] {
		t.Errorf("after a restart it is %s, not %s", id, ids[0])
	}
	if made, total := b.show(ids[0]), ask[api.List[api.Row]](b.world, "list").Total; made.Input != body || made.Status != "todo" || total != 2 {
		t.Errorf("got %d tasks, and %+v", total, made)
	}
}

func TestATriggerTakesOnlyItsOwnSecretAndOnlySoMuch(t *testing.T) {
	t.Parallel()
	b, trigger := triggerBoard(t)
	other := ask[api.Trigger](b.world, "trigger", "add", "other", "--from", "triage")
	const auth = "Authorization"
	bearer := "Bearer " + trigger.Secret
	for _, wrong := range []string{"", "Bearer ", "Bearer " + b.token, "Bearer " + other.Secret} {
		b.answers(http.StatusUnauthorized, trigger.URL, "x", auth, wrong)
		b.answers(http.StatusUnauthorized, "/triggers/unknown", "x", auth, wrong)
	}
	if status := b.open("/", nil, auth, bearer).StatusCode; status != http.StatusUnauthorized {
		t.Errorf("the secret gives the board's page with status %d", status)
	}

	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(trigger.Secret, "whsec_"))
	standard := func(age time.Duration) []string {
		stamp := strconv.FormatInt(time.Now().Add(-age).Unix(), 10)
		return []string{"webhook-id", "m1", "webhook-timestamp", stamp, "webhook-signature", "v1," + base64.StdEncoding.EncodeToString(hmacOf(key, "m1."+stamp+".x"))}
	}
	b.answers(http.StatusUnauthorized, trigger.URL, "x", standard(time.Hour)...)
	b.answers(http.StatusCreated, trigger.URL, "x", standard(time.Second)...)
	b.answers(http.StatusOK, trigger.URL, "x", standard(0)...)

	b.answers(http.StatusRequestEntityTooLarge, trigger.URL, strings.Repeat("x", 256<<10+1), auth, bearer)
	id := b.answers(http.StatusCreated, trigger.URL, strings.Repeat("\x00", 256<<10), auth, bearer)
	if made := b.show(id); made.Quarantined != "" || made.Input != strings.Repeat("\ufffd", 256<<10) {
		t.Errorf("got %d bytes; %s", len(made.Input), made.Quarantined)
	}
	id = b.answers(http.StatusCreated, trigger.URL, "<b>\xff "+trigger.Secret, auth, bearer)
	b.page(http.StatusOK, "/tasks/"+id, nil, "&lt;b&gt;\ufffd ***")

	b.must("taskboard", "trigger", "remove", "issues")
	b.answers(http.StatusUnauthorized, trigger.URL, "x", auth, bearer)
	b.must("git", "rm", "-q", "triage-triage.md")
	b.commit("Drop the template")
	b.answers(http.StatusServiceUnavailable, other.URL, "x", auth, "Bearer "+other.Secret)
}

func TestATriggerMakesSixtyTasksAMinute(t *testing.T) {
	t.Parallel()
	b, trigger := triggerBoard(t)
	send := func(want, n int) {
		b.answers(want, trigger.URL, "x", "Authorization", "Bearer "+trigger.Secret, "Idempotency-Key", strconv.Itoa(n))
	}
	start := time.Now()
	for n := range 60 {
		send(http.StatusCreated, n)
	}
	if time.Since(start) > 45*time.Second {
		t.Skip("this machine is too slow to reach the limit")
	}
	send(http.StatusTooManyRequests, 60)
	send(http.StatusOK, 0)
}
