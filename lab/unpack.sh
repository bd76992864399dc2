#!/usr/bin/env bash
# Unpacks Debian's QEMU, kernel and servers into DIR, and makes the guests' initramfs there.
# Nothing is installed: on the host, these packages would start daemons and change what it boots.
#
# usage: lab/unpack.sh DIR
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"

dir=$1
made_from=$(cat "$top/lab/unpack.sh" "$top/lab/init.sh" | sha256sum)
[ "$(cat "$dir/ready" 2>/dev/null)" != "$made_from" ] || exit 0

# unpack FOLDER PACKAGE...: the packages, and whatever they need that this machine lacks.
unpack() {
    local folder=$dir/$1 package old
    shift
    mkdir -p "$folder"
    cd "$folder"
    download_debian "$@" || return
    for package in ./*.deb; do
        dpkg -x "$package" .
        rm "$package"
    done
    # In a guest these would hide the host's links into /usr.
    for old in bin sbin lib; do
        [ ! -d $old ] || { cp -al $old usr/ && rm -r $old; }
    done
}

unpack_kernel() {
    local package
    package=$(apt-cache depends linux-image-amd64 | awk '$1 == "Depends:" {print $2; exit}')
    mkdir -p "$dir/kernel"
    cd "$dir/kernel"
    apt-get download -qq "$package" || return
    dpkg -x ./*.deb .
    [ -d lib ] || ln -s usr/lib lib
    mv boot/vmlinuz-* "$dir/vmlinuz"
}

kmod() {
    LD_LIBRARY_PATH=$dir/guest/usr/lib/x86_64-linux-gnu "$dir/guest/usr/sbin/$1" "${@:2}"
}

make_initramfs() {
    local version module
    version=$(ls "$dir/kernel/lib/modules")
    ln -sf ../bin/kmod "$dir/guest/usr/sbin/depmod"
    ln -sf ../bin/kmod "$dir/guest/usr/sbin/modprobe"
    kmod depmod -b "$dir/kernel" "$version"
    mkdir -p "$dir/initramfs/bin"
    cd "$dir/initramfs"
    kmod modprobe -d "$dir/kernel" -S "$version" -C /dev/null --show-depends -a \
        virtio_pci virtio_net virtio_blk virtio_console 9pnet_virtio 9p overlay crc32_generic \
        crc32c_generic ext4 ib_uverbs rdma_ucm rdma_rxe nfsd nfsv3 nfsv4 |
        awk '$1 == "insmod" && !seen[$2]++ {print $2}' |
        while read -r module; do
            cp "$module" .
            basename "$module" >>modules
        done
    mv "$dir/guest/usr/bin/busybox" bin/
    install -m 755 "$top/lab/init.sh" init
    find . | bin/busybox cpio -o -H newc -R 0:0 >"$dir/initrd" 2>/dev/null
    cd "$dir"
    rm -r kernel initramfs
}

say "unpacking QEMU, a kernel and the guests' servers"
rm -rf "$dir"
unpack_kernel || { as_root apt-get update -qq && unpack_kernel; }
unpack qemu qemu-system-x86 qemu-system-data seabios
unpack guest busybox-static kmod iproute2 nfs-kernel-server nfs-common rpcbind netbase \
    openssh-server openssh-client slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge libpmix2
make_initramfs
echo "$made_from" >"$dir/ready"
