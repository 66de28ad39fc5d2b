#!/bin/sh
# Proves an installation in a scratch folder, and changes nothing outside it
# but Go's caches.
#
#   packaging/verify.sh deb   build the package and unpack it
#   packaging/verify.sh go    clone the last commit, go install it, delete the clone
#
# The installed program then runs in an empty HOME: the demo, a refused and an
# accepted commit through its hooks, and the web board on a loopback port.
set -eu

fail() {
	echo "verify.sh: $*" >&2
	exit 1
}

# has fails unless a file holds a text.
has() {
	grep -qF -- "$2" "$1" || fail "$3: \"$2\" is not in: $(head -c 2000 "$1")"
}

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server" 2>/dev/null || true; rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
prefix=$work/root/usr

install_deb() {
	command -v dpkg-deb >/dev/null || fail "dpkg-deb is not installed; try: packaging/verify.sh go"
	DIST=$work/dist TARGETS=linux/$(go env GOHOSTARCH) "$root/packaging/release.sh" 0.0.0-verify >/dev/null
	(cd "$work/dist" && sha256sum --check --quiet SHA256SUMS)
	dpkg-deb --extract "$work"/dist/*.deb "$work/root"

	"$prefix/bin/taskboard" --version >"$work/out"
	has "$work/out" 0.0.0-verify "the version"
	gzip -dc "$prefix/share/man/man1/taskboard.1.gz" >"$work/out"
	has "$work/out" "taskboard claim" "the manual page"
	for file in bash-completion/completions/taskboard zsh/vendor-completions/_taskboard fish/vendor_completions.d/taskboard.fish; do
		has "$prefix/share/$file" taskboard "the completion $file"
	done
	tar -xzf "$work"/dist/*.tar.gz -C "$work/dist"
	cmp "$work"/dist/*/bin/taskboard "$prefix/bin/taskboard"
	echo "ok: the package holds the archive's program, its version, the manual page and completions"
}

install_go() {
	git -c advice.detachedHead=false clone --quiet "file://$root" "$work/checkout"
	(cd "$work/checkout" && GOBIN=$prefix/bin go install ./cmd/taskboard)
	rm -rf "$work/checkout"
	echo "ok: installed from a clone, which is deleted"
}

command -v curl >/dev/null || fail "curl is needed to fetch the web board; install it"
case $#:${1:-} in
1:deb) install_deb ;;
1:go) install_go ;;
*) fail "usage: packaging/verify.sh deb|go" ;;
esac

mkdir "$work/home"
cd "$work/home"
user_path=$prefix/bin:$(dirname "$(command -v git)"):/usr/bin:/bin
user() { env -i HOME="$work/home" PATH="$user_path" GIT_CONFIG_NOSYSTEM=1 "$@"; }
commit() { user git -c user.name=verify -c user.email=verify@example.com commit --quiet --message "$1"; }

user taskboard demo board >"$work/out" 2>&1 || fail "the demo failed: $(cat "$work/out")"
cd board/SharedWorkspace/tasks
user git log >"$work/out"
has "$work/out" "Outcome: succeeded" "the demo's commits"
echo "ok: the demo ran, and its results are commits"

printf -- '---\nid: installed\ntitle: Prove the installation\nstatus: unheard-of\n---\n' >installed.md
user git add installed.md
if commit "Add a faulty task" 2>"$work/out"; then
	fail "the hooks let a faulty task in"
fi
has "$work/out" installed.md:4 "the refusal"
printf -- '---\nid: installed\ntitle: Prove the installation\nstatus: todo\n---\n' >installed.md
user git add installed.md
commit "Add a task" 2>"$work/out" || fail "the hooks refused a sound task: $(cat "$work/out")"
[ ! -s "$work/out" ] || fail "the hooks complained: $(cat "$work/out")"
user taskboard show installed >"$work/out"
has "$work/out" "Prove the installation" "the committed task"
echo "ok: the hooks refused a faulty task and accepted a sound one"

# Not through user: $! must be the server itself.
env -i HOME="$work/home" PATH="$user_path" GIT_CONFIG_NOSYSTEM=1 taskboard serve --web 127.0.0.1:0 >"$work/link" 2>"$work/log" &
server=$!
tries=300
until link=$(grep -so 'http://127\.0\.0\.1:[^ ]*' "$work/link"); do
	tries=$((tries - 1))
	if [ "$tries" = 0 ] || ! kill -0 "$server" 2>/dev/null; then
		fail "serve printed no link: $(cat "$work/log")"
	fi
	sleep 0.1
done
origin=$(echo "$link" | grep -o '^http://[0-9.:]*')
fetch() { curl -q --silent --show-error --noproxy '*' --max-time 30 --output "$work/out" "$@"; }
fetch "$origin/"
if grep -qF "Prove the installation" "$work/out"; then
	fail "the web board shows tasks without its token"
fi
fetch --fail --header "Authorization: Bearer ${link#*token=}" "$origin/"
has "$work/out" "Prove the installation" "the web board"
assets=$(grep -Eo '(href|src)="/[^"]*\.(css|js)[^"]*"' "$work/out" | cut -d '"' -f 2)
[ -n "$assets" ] || fail "the web board names no style sheet or script"
for asset in $assets; do
	fetch --fail --header "Authorization: Bearer ${link#*token=}" "$origin$asset"
	[ -s "$work/out" ] || fail "$asset is empty"
done
kill "$server"
wait "$server" || fail "serve did not stop cleanly: $(cat "$work/log")"
server=
echo "ok: the web board served the task, its styles and its scripts, behind its token"
