#!/bin/sh
# unshare -m pinned.sh [RECORDER... --]: copies, runs and deletes a 5 MB program forty times on a
# 64 MB tmpfs, then unmounts it. It prints "unmounted" and no error, recorded or not.
mkdir -p pin && mount -t tmpfs -o size=64m none pin
cp /bin/sleep fat && head -c 5000000 /dev/zero >>fat
# shellcheck disable=SC2016
"$@" sh -c 'for i in $(seq 40); do cp fat pin/$i || exit; pin/$i .02; rm pin/$i; done
	cp fat pin/last && pin/last .3 && umount pin && echo unmounted'
