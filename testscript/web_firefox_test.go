package testscript

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/websocket"
)

// firefoxSettings turn off what Firefox sends by itself. Whatever they miss meets a proxy that refuses.
const firefoxSettings = `
user_pref("app.normandy.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("browser.newtab.preload", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.region.network.url", "");
user_pref("browser.safebrowsing.downloads.enabled", false);
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("browser.startup.page", 0);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.systemAddon.update.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.disablePrefetch", true);
user_pref("network.trr.mode", 5);
user_pref("toolkit.telemetry.enabled", false);

user_pref("network.proxy.type", 1);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", %[1]s);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", %[1]s);
`

// firefox is a tab of headless Firefox, driven by WebDriver BiDi. One goroutine may use it at a time.
type firefox struct {
	socket  *websocket.Conn
	answers *json.Decoder
	sent    int
	tab     string
	errors  []string
}

func openFirefox(t *testing.T) browser {
	path := installed(t, "firefox-esr", "firefox")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the tests have no network", http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	refuser, _ := url.Parse(proxy.URL)
	profile := newWorld(t).with("MOZ_CRASHREPORTER_DISABLE=1")
	profile.write("user.js", fmt.Sprintf(firefoxSettings, refuser.Port()))

	const origin = "http://tests.invalid"
	cmd := profile.command(path, "--headless", "--no-remote", "--profile", profile.dir, "--remote-debugging-port", "0", "--remote-allow-origins", origin)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	noError(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	var server struct {
		Host string `json:"ws_host"`
		Port int    `json:"ws_port"`
	}
	if !eventually(func() bool { return json.Unmarshal([]byte(profile.read("WebDriverBiDiServer.json")), &server) == nil }) {
		t.Fatal("Firefox did not say where it listens")
	}
	socket, err := websocket.Dial(fmt.Sprintf("ws://%s:%d/session", server.Host, server.Port), "", origin)
	noError(t, err)
	t.Cleanup(func() { _ = socket.Close() })

	f := &firefox{socket: socket, answers: json.NewDecoder(socket)}
	noError(t, f.begin())
	return f
}

func (f *firefox) begin() error {
	if err := f.call("session.new", fields{"capabilities": fields{}}, nil); err != nil {
		return err
	}
	if err := f.call("session.subscribe", fields{"events": []string{"log.entryAdded"}}, nil); err != nil {
		return err
	}
	var created struct{ Context string }
	err := f.call("browsingContext.create", fields{"type": "tab"}, &created)
	f.tab = created.Context
	return err
}

// call sends a command and waits for its result. It notes the errors that pages log meanwhile.
func (f *firefox) call(method string, params fields, result any) error {
	f.sent++
	// The limit only turns a hang into a failure.
	_ = f.socket.SetDeadline(time.Now().Add(4 * time.Minute))
	if err := websocket.JSON.Send(f.socket, fields{"id": f.sent, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		var answer struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Level, Text string }
		}
		if err := f.answers.Decode(&answer); err != nil {
			return fmt.Errorf("%s: %w", method, err)
		}
		switch {
		case answer.Params.Level == "error":
			f.errors = append(f.errors, answer.Params.Text)
		case answer.Error != "":
			return fmt.Errorf("%s: %s: %s", method, answer.Error, answer.Message)
		case answer.ID == f.sent && result == nil:
			return nil
		case answer.ID == f.sent:
			return json.Unmarshal(answer.Result, result)
		}
	}
}

func (f *firefox) navigate(address string) error {
	return f.call("browsingContext.navigate", fields{"context": f.tab, "url": address, "wait": "complete"}, nil)
}

func (f *firefox) resize(width, height int) error {
	return f.call("browsingContext.setViewport", fields{"context": f.tab, "viewport": fields{"width": width, "height": height}}, nil)
}

func (f *firefox) evaluate(script string) (string, error) {
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := f.call("script.evaluate", fields{"expression": script, "target": fields{"context": f.tab}, "awaitPromise": true}, &outcome)
	if outcome.ExceptionDetails != nil {
		return "", fmt.Errorf("the script threw %s", outcome.ExceptionDetails.Text)
	}
	return outcome.Result.Value, err
}

func (f *firefox) screenshot() ([]byte, error) {
	var shot struct{ Data []byte }
	err := f.call("browsingContext.captureScreenshot", fields{"context": f.tab, "origin": "document"}, &shot)
	return shot.Data, err
}

func (f *firefox) click(x, y int) error {
	steps := []fields{{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}}
	return f.call("input.performActions", fields{"context": f.tab, "actions": []fields{{"type": "pointer", "id": "mouse", "actions": steps}}}, nil)
}

func (f *firefox) scriptErrors() []string {
	logged := f.errors
	f.errors = nil
	return logged
}
