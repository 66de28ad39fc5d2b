package testscript

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"taskboard/scan"
)

// nginxConfig leaves buffering on and rewrites Host, as nginx does by default.
const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	uwsgi_temp_path uwsgi;
	scgi_temp_path scgi;
	server {
		listen %s ssl;
		ssl_certificate cert.pem;
		ssl_certificate_key key.pem;
		location / { proxy_pass http://%s; }
	}
}
`

// behindNginx starts nginx with TLS on loopback. It gives the address that nginx passes
// requests to, its own origin, and a transport that trusts it and takes every request there.
func behindNginx(t *testing.T) (behind, public string, transport *http.Transport) {
	program := installed(t, "nginx", "/usr/sbin/nginx")
	// These two lend their ports, and one its certificate, which is for example.com.
	front, back := httptest.NewTLSServer(nil), httptest.NewServer(nil)
	address, behind := front.Listener.Addr().String(), back.Listener.Addr().String()
	key, err := x509.MarshalPKCS8PrivateKey(front.TLS.Certificates[0].PrivateKey)
	noError(t, err)
	w := newWorld(t)
	w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	w.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	w.write("nginx.conf", fmt.Sprintf(nginxConfig, address, behind))
	transport = &http.Transport{TLSClientConfig: front.Client().Transport.(*http.Transport).TLSClientConfig, DialContext: dialOnly(address)}
	front.Close()
	back.Close()

	nginx := w.command(program, "-p", w.dir, "-c", w.path("nginx.conf"), "-e", "stderr")
	nginx.Stderr = t.Output()
	noError(t, nginx.Start())
	t.Cleanup(func() {
		_ = nginx.Process.Kill()
		_ = nginx.Wait()
	})
	if !eventually(func() bool { return w.read("nginx.pid") != "" }) {
		t.Fatal("nginx did not start")
	}
	_, port, _ := net.SplitHostPort(address)
	return behind, "https://example.com:" + port, transport
}

func dialOnly(address string) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}

// phone is a client with cookies of its own.
type phone struct {
	testing.TB
	client *http.Client
}

func newPhone(t testing.TB, transport http.RoundTripper) phone {
	jar, _ := cookiejar.New(nil)
	// The limit only turns a hang into a failure.
	return phone{t, &http.Client{Transport: transport, Jar: jar, Timeout: 4 * time.Minute}}
}

// open follows a link, or sends a form, and gives the page at which it ends, with its address.
func (p phone) open(status int, link string, form url.Values) (page, address string) {
	p.Helper()
	req, err := http.NewRequest(http.MethodGet, link, strings.NewReader(form.Encode()))
	noError(p, err)
	if form != nil {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		req.Header.Set("Origin", req.URL.Scheme+"://"+req.URL.Host)
	}
	response, err := p.client.Do(req)
	noError(p, err)
	data, _ := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if response.StatusCode != status {
		p.Fatalf("%s: status %d, want %d\n%s", link, response.StatusCode, status, data)
	}
	return string(data), response.Request.URL.String()
}

func (b webBoard) shutDown() {
	_ = b.process.Process.Signal(syscall.SIGTERM)
	_ = b.process.Wait()
}

func TestWebFromAPhoneBehindNginx(t *testing.T) {
	t.Parallel()
	behind, public, transport := behindNginx(t)
	flags := []string{"--web", behind, "--web-url", public}
	first := serveWeb(newBoard(t), flags...)
	first.must("taskboard", "notify", "set", "--", "sh", "-c", "cat > notified")
	first.shutDown()

	// A scan without serve knows the address, and masks the token.
	first.write("buy.md", "---\nid: buy\ntitle: Buy 10\nstatus: todo\ntype: approval\n---\nLimit 120, see "+first.link+"\n")
	first.commit("Ask")
	first.must("taskboard", "scan")
	var notice scan.Notice
	notified := first.read("../notified")
	noError(t, json.Unmarshal([]byte(notified), &notice))
	if notice.URL != public+"/inbox?task=buy" || !strings.HasSuffix(notice.Text, " "+notice.URL) || notice.Asker != "pat" ||
		notice.Request != "Limit 120, see "+public+"/?token=***" || strings.Contains(notified, first.token) {
		t.Fatalf("the notice is %s", notified)
	}

	// Without a cookie the link leads to the door, and from there to the decision.
	b := serveWeb(first.world, flags...)
	pasting, following := newPhone(t, transport), newPhone(t, transport)
	door, _ := pasting.open(401, notice.URL, nil)
	to := regexp.MustCompile(`name="to" value="([^"]*)"`).FindStringSubmatch(door)
	if to == nil || strings.Contains(door, "Buy 10") {
		t.Fatalf("the door is %s", door)
	}
	form := webForm(nil, "to", html.UnescapeString(to[1]))
	pasting.open(401, public+"/sign-in", form)
	pasting.open(401, public+"/sign-in", webForm(form, "token", "wrong"))
	_, pasted := pasting.open(200, public+"/sign-in", webForm(form, "token", first.link+" "))
	following.open(401, notice.URL, nil)
	_, followed := following.open(200, first.link, nil)
	_, later := following.open(200, first.link, nil)
	_, elsewhere := newPhone(t, transport).open(200, public+"/sign-in", webForm(nil, "token", first.token, "to", "//example.com/inbox"))
	if pasted != notice.URL || followed != notice.URL || later != public+"/" || elsewhere != public+"/inbox" {
		t.Errorf("signing in leads to %s, %s, %s and %s", pasted, followed, later, elsewhere)
	}

	// The cookie outlasts a restart, and no link decides.
	b.shutDown()
	b = serveWeb(b.world, flags...)
	page, _ := pasting.open(200, notice.URL, nil)
	approve := webForm(webHidden(page), "action", "approve")
	pasting.open(200, notice.URL+"&"+approve.Encode(), nil)
	pasting.open(200, public+"/tasks/buy?"+approve.Encode(), nil)
	if status := b.show("buy").Status; status != "in_review" {
		t.Fatalf("after following links the request is %s", status)
	}

	// Each event gets through nginx's buffer at once.
	stream, err := pasting.client.Get(public + "/events")
	noError(t, err)
	defer func() { _ = stream.Body.Close() }()
	events := bufio.NewScanner(stream.Body)
	next := func() string {
		for events.Scan() {
			if strings.HasPrefix(events.Text(), "data: ") {
				return events.Text()
			}
		}
		t.Fatalf("no event came: %v", events.Err())
		return ""
	}
	before := next()
	pasting.open(200, public+"/tasks/buy", approve)
	if after := next(); after == before || b.show("buy").Status != "done" {
		t.Errorf("after the approval the event is %q, and the request %s", after, b.show("buy").Status)
	}

	b.exits(2, "needs --sync", "taskboard", "serve", "--new-token", "--remote", "backup")
	b.exits(2, "no address", "taskboard", "serve", "--new-token", "--web", "nowhere")
	b.exits(1, "in use", "taskboard", "serve", "--new-token", "--web", behind)
	pasting.open(200, notice.URL, nil) // the refused commands have left the token

	// A new token signs every device out, also of a server that goes on running.
	renewed := serveWeb(b.world, "--new-token")
	pasting.open(401, notice.URL, nil)
	pasting.open(401, first.link, nil)
	pasting.open(200, public+"/?token="+renewed.token, nil)
	b.origin = "http://" + behind
	b.page(401, "/api/v1/inbox", nil)
	b.token = renewed.token
	b.page(200, "/api/v1/inbox", nil)
}

func TestWebTokenLastsAndIsKeptFromAgents(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	if found := b.run("grep", "-rlF", b.token, ".."); found.code != 1 {
		t.Errorf("the token is in the workspace: %+v", found)
	}
	file := b.read(".git/taskboard/web-token")
	info, err := os.Stat(file)
	if err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the token's file is %v, %v", info, err)
	}
	welcome := b.open("/?arrived=1&token="+b.token, nil).Cookies()
	if len(welcome) != 1 || welcome[0].MaxAge < 365*24*60*60 {
		t.Errorf("the cookie does not last: %v", welcome)
	}
	robot := serveWeb(b.world, "--as", "robot")
	if robot.token == b.token || b.read(".git/taskboard/web-url") != b.origin {
		t.Error("an agent that serves the board learns the person's token, or gets the notifications' links")
	}

	// A damaged file admits nobody, and a lost one is made anew.
	noError(t, os.WriteFile(file, []byte(`["WEB_TOKEN="]`), 0o600))
	if got := b.open("/?token=", nil, "Authorization", "").StatusCode; got != http.StatusInternalServerError {
		t.Errorf("with no token the status is %d", got)
	}
	if refused := b.run("taskboard", "serve", "--web", "0"); refused.code != 1 || !strings.Contains(refused.stderr, "--new-token") {
		t.Errorf("with a damaged token: %+v", refused)
	}
	noError(t, os.Remove(file))
	if serveWeb(b.world).token == b.token {
		t.Error("a lost token is back")
	}
}

func TestWebSignsInAtTheDoorInABrowser(t *testing.T) {
	ctx := openChromium(t)
	behind, public, _ := behindNginx(t)
	public = strings.Replace(public, "example.com", "board.test", 1)
	for _, flags := range [][]string{nil, {"--web", behind, "--web-url", public}} {
		tab := webTab{webBoard: serveWeb(newBoard(t), flags...), ctx: ctx}
		tab.must("taskboard", "create", "Buy 10", "--id", "buy", "--type", "approval")
		tab.do(chromedp.Navigate(tab.origin + "/inbox?task=buy"))
		tab.sees("#token")
		tab.run(fmt.Sprintf(`document.getElementById("token").value = %q`, tab.link))
		tab.click(".door button")
		tab.until(`$("#link[data-state=live]") && location.search == "?task=buy" && $("main").textContent.includes("Buy 10")`)
		tab.must("taskboard", "update", "buy", "--title", "Buy 20")
		tab.until(`$("main").textContent.includes("Buy 20")`)
	}
}
