#!/bin/sh
# Builds archives, Debian packages and their checksums into dist/.
#
#   packaging/release.sh [VERSION]
#
# It builds for this machine, and for each other target whose C compiler is
# present (SQLite is C). TARGETS="linux/arm64 ..." picks the targets,
# CC_linux_arm64 and its like name a compiler, DIST another folder, and
# MAINTAINER the packages' maintainer in place of git's user. GOFLAGS=-trimpath
# keeps the builder's folders out of the program, but compiles SQLite again.
# Without VERSION it takes the commit's tag, else 0.0.0-TIME.gCOMMIT.
set -eu
umask 022

fail() {
	echo "release.sh: $*" >&2
	exit 1
}

[ $# -le 1 ] || fail "usage: packaging/release.sh [VERSION]"
root=$(cd "$(dirname "$0")/.." && pwd)
dist=${DIST:-$root/dist}
case $dist in /*) ;; *) dist=$PWD/$dist ;; esac
cd "$root"

# Without a tag, the version sorts below every release.
version=${1:-$(git describe --tags --match 'v[0-9]*' --exact-match 2>/dev/null ||
	TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=0.0.0-%cd.g%h)} ||
	fail "this is no git checkout; give a version, such as 1.2.0"
version=${version#v}
case $version in
[!0-9]* | *[!0-9A-Za-z.+-]* | *- | '') fail "\"$version\" is no version; give one such as 1.2.0 or 1.2.0-rc1" ;;
esac
# Debian sorts 1.2.0~rc1 before 1.2.0, and 1.2.0-rc1 after it.
deb_version=$(echo "$version" | tr - '~')
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
mkdir "$work/out"

# compiler prints the C compiler for a target, or nothing.
compiler() {
	if printenv "CC_${1%/*}_${1#*/}"; then
		return
	fi
	case $host:$1 in
	"$1:$1") go env CC ;;
	darwin/*:darwin/amd64) echo "clang -arch x86_64" ;;
	darwin/*:darwin/arm64) echo "clang -arch arm64" ;;
	*:linux/amd64) command -v x86_64-linux-gnu-gcc || true ;;
	*:linux/arm64) command -v aarch64-linux-gnu-gcc || true ;;
	esac
}

# build passes only linker flags. Any other, such as -trimpath, would compile
# SQLite again although the build cache holds it; GOFLAGS can add them.
build() {
	CGO_ENABLED=1 GOOS=${1%/*} GOARCH=${1#*/} CC=$(compiler "$1") \
		go build -ldflags "-s -w -X main.version=$version" -o "$2" ./cmd/taskboard
}

# share lays out what is the same on every target, as it goes under a prefix.
share() {
	mkdir -p "$1/man/man1" "$1/bash-completion/completions" "$1/zsh/site-functions" "$1/fish/vendor_completions.d" "$1/doc/taskboard"
	"$work/host" man >"$1/man/man1/taskboard.1"
	gzip -9n "$1/man/man1/taskboard.1"
	"$work/host" completion bash >"$1/bash-completion/completions/taskboard"
	"$work/host" completion zsh >"$1/zsh/site-functions/_taskboard"
	"$work/host" completion fish >"$1/fish/vendor_completions.d/taskboard.fish"
	cp -R README.md CHANGELOG.md docs "$1/doc/taskboard/"
}

# archive packs a prefix, owned by root whoever builds it.
archive() {
	case $(tar --version) in
	*GNU*) owner="--owner=0 --group=0" ;;
	*) owner="--uid 0 --gid 0" ;;
	esac
	# shellcheck disable=SC2086
	tar --numeric-owner $owner -czf "$work/out/$1.tar.gz" -C "$work" "$1"
}

# deb packages a prefix as /usr.
deb() {
	tree=$work/deb-$2
	mkdir -p "$tree/DEBIAN"
	cp -R "$1" "$tree/usr"
	# Debian's zsh looks here, and in site-functions only under /usr/local.
	mv "$tree/usr/share/zsh/site-functions" "$tree/usr/share/zsh/vendor-completions"
	glibc=$(LC_ALL=C grep -ao 'GLIBC_2\.[0-9]*' "$tree/usr/bin/taskboard" | cut -d. -f2 | sort -n | tail -n 1)
	(cd "$tree" && find usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)
	cat >"$tree/DEBIAN/control" <<-END
		Package: taskboard
		Version: $deb_version
		Architecture: $2
		Maintainer: ${MAINTAINER:-$(git config user.name || id -un) <$(git config user.email || echo "$(id -un)@localhost")>}
		Installed-Size: $(du -sk "$tree/usr" | cut -f1)
		Depends: git (>= 1:2.38)${glibc:+, libc6 (>= 2.$glibc)}
		Section: utils
		Priority: optional
		Description: task board and scheduler for teams of AI agents and people
		 A task is a Markdown file in a git repository. A scanner starts agents when
		 tasks fall due, and every change of state comes back as a commit.
	END
	dpkg-deb --root-owner-group -Zgzip --build "$tree" "$work/out/taskboard_${deb_version}_$2.deb" >/dev/null
}

for target in ${TARGETS:-}; do
	[ -n "$(compiler "$target")" ] || fail "there is no C compiler for $target; name one in CC_${target%/*}_${target#*/}"
done
build "$host" "$work/host"
share "$work/share"

for target in ${TARGETS:-$(printf '%s\n' "$host" linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 | sort -u)}; do
	os=${target%/*} arch=${target#*/}
	if [ -z "$(compiler "$target")" ]; then
		echo "skipped $target: no C compiler; name one in CC_${os}_$arch" >&2
		continue
	fi
	name=taskboard_${version}_${os}_$arch
	mkdir -p "$work/$name/bin"
	cp -R "$work/share" "$work/$name/"
	if [ "$target" = "$host" ]; then
		cp "$work/host" "$work/$name/bin/taskboard"
	else
		build "$target" "$work/$name/bin/taskboard"
	fi
	chmod -R u=rwX,go=rX "$work/$name"
	archive "$name"
	case $target:$(command -v dpkg-deb || true) in
	linux/*:) echo "skipped the .deb for $target: dpkg-deb is not installed" >&2 ;;
	linux/amd64:* | linux/arm64:*) deb "$work/$name" "$arch" ;;
	esac
done

cd "$work/out"
if command -v sha256sum >/dev/null; then
	sha256sum taskboard_* >SHA256SUMS
else
	shasum -a 256 taskboard_* >SHA256SUMS
fi
mkdir -p "$dist"
for file in *; do
	mv "$file" "$dist/"
	echo "$dist/$file"
done
