# shellcheck shell=bash
# Unpacks Debian's packages for the guest's architecture into a cache, without installing them.
# Sourced by guest-run, which sets $arch, $cache and $work and defines die.
# shellcheck disable=SC2154

# What --print-sysroot provides, and where a foreign program's libraries are found.
readonly SYSROOT_PACKAGES=(libc6-dev libcapstone-dev libcmocka-dev libdebuginfod-dev libdeflate-dev
	libdw-dev libelf-dev libiberty-dev libjansson-dev liblzma-dev libmicrohttpd-dev libncurses-dev
	libpfm4-dev libstdc++6 libtraceevent-dev libzstd-dev zlib1g-dev)

# Run an apt tool for the guest's architecture, away from the host's state and hooks.
private_apt() {
	"$1" -c "$work/apt.conf" "${@:2}" 2>"$work/apt.log" ||
		die "$* failed: $(cat "$work/apt.log")"
}

# Read the package lists, at most once a run and only when something is missing.
update_lists() {
	[[ ! -e $work/apt.conf ]] || return 0
	mkdir -p "$work/apt/lists/partial" "$work/apt/archives/partial"
	: >"$work/apt/status"
	cat >"$work/apt.conf" <<-END
		#clear APT::Architectures;
		#clear APT::Update;
		#clear DPkg;
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Install-Recommends "false";
		Acquire::Languages "none";
		Dir::State "$work/apt";
		Dir::State::status "$work/apt/status";
		Dir::Cache "$work/apt";
		Dir::Cache::pkgcache "pkgcache.bin";
	END
	private_apt apt-get -qq update
}

# unpack DIR PACKAGE...: unpack the packages and all they depend on into DIR.
unpack() {
	local dir=$1 deb link
	private_apt apt-get -qq -y --download-only install "${@:2}" >/dev/null
	for deb in "$work"/apt/archives/*.deb; do
		dpkg-deb -x "$deb" "$dir"
		rm "$deb"
	done
	rm -rf "${dir:?}"/usr/share/{doc,man,locale}
	# An absolute symlink would lead out of the tree to the host's files.
	find "$dir" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
		ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$dir$(readlink "$link")")" "$link"
	done
}

# unpack_kernel DIR META-PACKAGE: keep only the image; the guest loads no module.
unpack_kernel() {
	local image
	image=$(private_apt apt-cache depends "$2" | awk '/Depends: linux-image/ { print $2 }') || exit
	(cd "$work" && private_apt apt-get -qq download "${image:-$2}")
	dpkg-deb --fsys-tarfile "$work"/linux-image*.deb | tar -x -C "$1" ./boot
	mv "$1"/boot/vmlinuz-* "$1/vmlinuz"
}

# cached NAME FUNCTION ARG...: fill $cache/NAME once. The lock and the final
# rename make this safe for parallel and interrupted runs.
cached() {
	local dir=$cache/$1
	[[ ! -d $dir ]] || return 0
	{
		flock 9
		[[ ! -d $dir ]] || return 0
		update_lists
		rm -rf "$dir.part" && mkdir "$dir.part"
		"$2" "$dir.part" "${@:3}"
		mv "$dir.part" "$dir"
	} 9>"$cache/lock"
}

# The name depends on the package list, so editing the list makes a new sysroot.
sysroot_name=sysroot-$(cksum <<<"${SYSROOT_PACKAGES[*]}" | cut -d' ' -f1)
need_sysroot() { cached "$sysroot_name" unpack "${SYSROOT_PACKAGES[@]}"; }
