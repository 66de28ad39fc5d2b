package agent_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
	"taskboard/store/secret"
	"taskboard/store/task"
)

const mostToolOutput = 128 << 10

func tool(t *testing.T, text string) agent.ToolCall {
	return agent.ToolCall{
		Tool: script(text), Board: "/board", Dir: t.TempDir(), Task: "t-1",
		Spec: task.Spec{ToolName: "mail", JobType: "inbox", Verify: "check", Acceptance: "has a date\nhas a source"},
	}
}

func TestPollReadsWhatAToolPrints(t *testing.T) {
	for output, want := range map[string]string{
		"":                                  `false "" null`,
		" \r\n\t":                           `false "" null`,
		`{"wake": false, "message": "no"}`:  `false "" null`,
		"\ufeff" + `{"wake": false}` + "\r": `false "" null`,
		"two\nlines":                        `true "two\nlines" null`,
		`{"message": "hi"}`:                 `true "{\"message\": \"hi\"}" null`,
		`[{"wake": false}]`:                 `true "[{\"wake\": false}]" null`,
		`{"wake": true, "n": 3}`:            `true "{\"wake\": true, \"n\": 3}" null`,
		`{"wake": true, "message": "hi"}`:   `true "hi" null`,
		`{"wake": true, "message": "hi", "context": false}`: `true "hi" false`,
		`{"wake": true, "message": "hi", "context": true}`:  `true "hi" true`,
	} {
		p, err := agent.Poll(t.Context(), tool(t, prints(output)), nil)
		if got := fmt.Sprintf("%v %q %s", p.Wake, p.Message, show(p.Context)); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", output, got, err, want)
		}
	}
}

func TestPollCarriesTheCursor(t *testing.T) {
	c := tool(t, `s=$TASKBOARD_JOB_STATE; echo $TASKBOARD_JOB_TYPE $TASKBOARD_TASK $TASKBOARD_ACTOR $TASKBOARD_DIR; { cat "$s"; printf '\377'; } >"$s.new" && mv "$s.new" "$s"`)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	p := must(agent.Poll(t.Context(), c, must(agent.Poll(t.Context(), c, nil)).Cursor))
	if left := must(os.ReadDir(temp)); string(p.Cursor) != "\xff\xff" || p.Message != "inbox t-1 mail /board" || len(left) > 0 {
		t.Errorf("got %+v, leaving %v", p, left)
	}
}

func TestPollFails(t *testing.T) {
	for text, want := range map[string]string{
		"echo found; echo 'no login' >&2; exit 2": "code 2: no login",
		"yes":                      "more than 128 KiB",
		"yes | head -c 131073":     "more than 128 KiB",
		"head -c 100000 /dev/zero": "more than 128 KiB",
		`head -c 1048577 /dev/zero >"$TASKBOARD_JOB_STATE"`:        "over 1 MiB",
		`rm "$TASKBOARD_JOB_STATE"; mkfifo "$TASKBOARD_JOB_STATE"`: "plain file",
		`echo '{"wake": "false"}'`:                                 `"wake"`,
		`echo '{"wake": true, "context": "fresh"}'`:                `"context"`,
	} {
		if _, err := agent.Poll(t.Context(), tool(t, text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if p, err := agent.Poll(t.Context(), tool(t, "head -c 131072 /dev/zero | tr '\\0' x"), nil); err != nil || len(p.Message) != mostToolOutput {
		t.Errorf("output at the limit gave %d bytes, %v", len(p.Message), err)
	}
	slow := tool(t, "sleep 600")
	slow.Timeout = time.Millisecond
	if _, err := agent.Poll(t.Context(), slow, nil); !errors.Is(err, proc.ErrTimeout) {
		t.Errorf("a hanging tool gave %v", err)
	}
}

func TestVerify(t *testing.T) {
	c := tool(t, `read -r result && [ "$result" = good ] && exit; seq 100000; echo "$result lacks: $TASKBOARD_ACCEPTANCE" >&2; exit 1`)
	if err := agent.Verify(t.Context(), c, "good"); err != nil {
		t.Error(err)
	}
	err := agent.Verify(t.Context(), c, "bad")
	if err == nil || !strings.HasSuffix(err.Error(), "100000 bad lacks: has a date has a source") || len(err.Error()) > 2100 {
		t.Errorf("got %v", err)
	}
}

func TestNotify(t *testing.T) {
	dir := t.TempDir()
	if err := agent.Notify(t.Context(), script("cat >got"), dir, secret.Masker{}, []byte(`{"id":"t-1"}`)); err != nil || read(dir+"/got") != `{"id":"t-1"}`+"\n" {
		t.Errorf("got %v, %q", err, read(dir+"/got"))
	}
	if err := agent.Notify(t.Context(), script("echo offline; exit 7"), dir, secret.Masker{}, nil); err == nil || !strings.Contains(err.Error(), "code 7: offline") {
		t.Errorf("got %v", err)
	}
}
