package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"taskboard/store/task"
)

// Address says where the board is served.
type Address struct {
	// Listen is PORT or :PORT on loopback, or HOST:PORT.
	Listen string
	// Public is the URL that a proxy gives the board, if there is one.
	Public string
}

func splitAddress(addr string) (host, port string, err error) {
	host, port, err = net.SplitHostPort(addr)
	if err != nil {
		host, port = "", addr
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", "", task.Invalid("%q is no address for the web board; give a port from 0 to 65535, as 7777 or 127.0.0.1:7777", addr)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return host, port, nil
}

// parsePublic gives a URL as browsers write its origin, or nil for "".
func parsePublic(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	origin := strings.ToLower(strings.TrimSuffix(text, "/"))
	u, err := url.Parse(origin)
	if err != nil || u.Hostname() == "" || origin != "http://"+u.Host && origin != "https://"+u.Host {
		return nil, task.Invalid("%q is no URL for the web board; give a scheme and a host with no path, as https://board.example.org", text)
	}
	u.Host = strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u, nil
}

// listen binds an address, first in the list, and its port on both loopback addresses. Browsers
// try both for a name under .localhost, so another server on either would be sent the board's cookie.
func listen(host, port string) ([]net.Listener, error) {
	first, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	all, bound := []net.Listener{first}, first.Addr().(*net.TCPAddr)
	for _, ip := range []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback} {
		if bound.IP.IsUnspecified() || bound.IP.Equal(ip) {
			continue
		}
		next, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: bound.Port})
		switch {
		case err == nil:
			all = append(all, next)
		case !errors.Is(err, syscall.EADDRINUSE):
			// The machine lacks that address.
		case port == "0":
			defer closeAll(all) // held meanwhile, so that the next port is another
			return listen(host, port)
		default:
			closeAll(all)
			return nil, err
		}
	}
	return all, nil
}

func closeAll(listeners []net.Listener) {
	for _, listener := range listeners {
		_ = listener.Close()
	}
}

const ownNameForm = `^board-[a-z2-7]{26}\.localhost$`

// ownName gives the host name that is kept in a file, or makes one. It is secret, or another server could
// send the browser to its own port under that name. It lasts, so that open pages outlive a restart.
func ownName(file string) (string, error) {
	kept, _ := os.ReadFile(file)
	if regexp.MustCompile(ownNameForm).Match(kept) {
		return string(kept), nil
	}
	name := "board-" + strings.ToLower(rand.Text()[:26]) + ".localhost"
	if err := renameio.WriteFile(file, []byte(name), 0o600); err != nil {
		return "", fmt.Errorf("cannot keep the web board's host name: %w", err)
	}
	return name, nil
}
