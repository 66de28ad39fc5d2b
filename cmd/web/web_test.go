package web

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func TestMarkdownMakesNoScriptAndLoadsNothing(t *testing.T) {
	render := newMarkdown(false)
	for text, want := range map[string]string{
		"<script>x()</script>":              "<p>&lt;script&gt;x()&lt;/script&gt;</p>",
		"a <!-- hidden --> <b>b</b>":        "<p>a &lt;!-- hidden --&gt; &lt;b&gt;b&lt;/b&gt;</p>",
		"[a](javascript:x())":               "<p><a>a</a></p>",
		"[a](JaVaScRiPt&#58;x())":           "<p><a>a</a></p>",
		"[a](java&#9;script:x())":           "<p><a>a</a></p>",
		"[a](< javascript:x()>)":            "<p><a>a</a></p>",
		"[a]\n\n[a]: data:text/html,x":      "<p><a>a</a></p>",
		"<javascript:x()>":                  "<p><a>javascript:x()</a></p>",
		`[a](other.md#"b)`:                  `<p><a href="other.md#%22b" rel="noreferrer">a</a></p>`,
		"![a](https://a.example/p)":         `<p><a href="https://a.example/p" rel="noreferrer">Image: a</a></p>`,
		"[a](b?c=1&d=2&amp;e=3)":            `<p><a href="b?c=1&amp;d=2&amp;e=3" rel="noreferrer">a</a></p>`,
		`see https://a.example/?b&c=1", "d`: `<p>see <a href="https://a.example/?b&amp;c=1" rel="noreferrer">https://a.example/?b&amp;c=1</a>&quot;, &quot;d</p>`,
		"- [x] a":                           "<ul>\n<li>" + `<input checked="" disabled="" type="checkbox" aria-label="Done"> a` + "</li>\n</ul>",
		"<a@b.example>":                     `<p><a href="mailto:a@b.example" rel="noreferrer">a@b.example</a></p>`,
		"|a|\n|-:|":                         "<table tabindex=\"0\">\n<thead>\n<tr>\n<th align=\"right\">a</th>\n</tr>\n</thead>\n</table>",
	} {
		if got := strings.TrimSpace(string(render(text))); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
	if got := render(strings.Repeat("[<", mostMarkdown)); !strings.HasPrefix(string(got), `<pre class="typed">[&lt;[`) {
		t.Errorf("a long text gives %.40s", got)
	}
}

func TestOnlyAnExplicitHostLeavesLoopback(t *testing.T) {
	for addr, exposed := range map[string]bool{"7": false, ":7": false, "[::1]:7": false, "0.0.0.0:7": true, "192.0.2.1:7": true} {
		host, _, err := splitAddress(addr)
		g := newGate(host, &net.TCPAddr{IP: net.ParseIP(host), Port: 7}, "token", "own.localhost", nil)
		if err != nil || g.exposed != exposed || g.answersTo("192.0.2.1:7") != exposed || !g.answersTo(g.authority) || g.answersTo("rebound.example:7") {
			t.Errorf("%s gives %+v, %v", addr, g, err)
		}
	}
}

func TestAnotherDevicesCookieIsGoodFromThatDeviceOnly(t *testing.T) {
	g := newGate("0.0.0.0", &net.TCPAddr{IP: net.IPv4zero, Port: 7}, "token", "own.localhost", nil)
	get := func(path, peer string, cookies ...*http.Cookie) *http.Response {
		r, w := httptest.NewRequest(http.MethodGet, "http://192.0.2.1:7"+path, nil), httptest.NewRecorder()
		r.RemoteAddr = peer + ":1234"
		for _, cookie := range cookies {
			r.AddCookie(cookie)
		}
		g.guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
		return w.Result()
	}
	cookies := get("/?token=token", "192.0.2.9").Cookies()
	for peer, want := range map[string]int{"192.0.2.9": 200, "192.0.2.1": 401, "127.0.0.1": 401} {
		if got := get("/", peer, cookies...).StatusCode; got != want {
			t.Errorf("from %s the status is %d, want %d", peer, got, want)
		}
	}
}

func TestNoOtherServerSharesThePortOnLoopback(t *testing.T) {
	other, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("no IPv6:", err)
	}
	defer closeAll([]net.Listener{other})
	if all, err := listen("127.0.0.1", strconv.Itoa(other.Addr().(*net.TCPAddr).Port)); err == nil {
		closeAll(all)
		t.Error("the board takes a port that another server has on ::1")
	}
}

func TestNoTwoNodesShareAPlace(t *testing.T) {
	nodes := map[task.ID]*node{}
	for id, blockers := range map[task.ID][]task.ID{
		"a": nil, "b": {"a"}, "c": {"a", "x"}, "d": {"a", "b", "c", "y"}, "x": nil, "y": nil, "ping": {"pong"}, "pong": {"ping"},
	} {
		nodes[id] = &node{Node: api.Node{Task: task.Task{ID: id, Spec: task.Spec{BlockedBy: blockers}}}}
	}
	d := draw(nodes)
	places := map[[2]int]bool{}
	for _, n := range d.Nodes {
		places[[2]int{n.X, n.Y}] = true
	}
	if len(places) != len(nodes) || len(d.Edges) != 9 {
		t.Errorf("%d places and %d edges", len(places), len(d.Edges))
	}
	for _, e := range d.Edges {
		if inCycle := len(e.From) > 1; !inCycle && nodes[e.From].X >= nodes[e.To].X {
			t.Errorf("%s is not left of %s", e.From, e.To)
		}
	}
}
