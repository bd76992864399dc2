#!/bin/busybox sh
# shellcheck shell=dash
# A guest's first process. Its root is the host's, read only, under the unpacked servers and a
# layer in memory that takes all writes. lab/boot.sh goes on from there.
set -e
/bin/busybox --install -s /bin
while read -r module; do
    insmod "/$module" || echo "$module is of no use on this CPU"
done </modules
mkdir /host /guest /lab /memory /new
for share in host guest lab; do
    mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=512000,cache=loose $share /$share
done
mount -t tmpfs tmpfs /memory
mkdir /memory/upper /memory/work
mount -t overlay -o lowerdir=/guest:/host,upperdir=/memory/upper,workdir=/memory/work overlay /new
mount -t proc proc /new/proc
mount -t sysfs sysfs /new/sys
mount -t devtmpfs devtmpfs /new/dev
mount -t tmpfs -o mode=755 tmpfs /new/run
cp -R /lab /new/run/lab
cp /bin/busybox /new/run/lab
exec switch_root /new /bin/bash /run/lab/boot.sh
