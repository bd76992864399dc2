#!/bin/bash
# Brings a guest up, as its first process. Both are compute nodes and NFS clients; node1 is also
# the NFS server and Slurm's controller. The kernel sets `node` to 1 or 2, from its command line.
set -euE
export PATH=/usr/sbin:/usr/bin
me=node${node:?} lab=/run/lab
trap 'echo "boot.sh: $BASH_COMMAND failed"; $lab/busybox poweroff -f' ERR

# replace FILE: the host's may be a link, or not readable.
replace() {
    rm -f "$1"
    cat >"$1"
}

devices() {
    mkdir /dev/pts /dev/shm
    mount -t devpts devpts /dev/pts
    mount -t tmpfs tmpfs /dev/shm
    ln -s /proc/self/fd /dev/fd
    ln -s fd/0 /dev/stdin
    ln -s fd/1 /dev/stdout
    ln -s fd/2 /dev/stderr
    mkdir -p /disk
    mount /dev/vda /disk
}

network() {
    hostname "$me"
    printf '%s\n' '127.0.0.1 localhost' '10.77.0.1 node1' '10.77.0.2 node2' | replace /etc/hosts
    printf '%s: files\n' passwd group hosts services protocols rpc | replace /etc/nsswitch.conf
    ip link set lo up
    ip address add "10.77.0.$node/24" dev eth0
    ip link set eth0 up
    rdma link add rxe0 type rxe netdev eth0
    ulimit -l unlimited
}

# alice installs, and bob only reads.
users() {
    replace /etc/passwd <<-END
	root:*:0:0::/home/root:/bin/bash
	alice:*:2001:2001::/home/alice:/bin/bash
	bob:*:2002:2002::/home/bob:/bin/bash
	sshd:*:100:65534::/run/sshd:/bin/false
	_rpc:*:101:65534::/run/rpcbind:/bin/false
	nobody:*:65534:65534::/nonexistent:/bin/false
	END
    printf '%s\n' root:x:0: tty:x:5: alice:x:2001: bob:x:2002: nogroup:x:65534: | replace /etc/group
    rm -f /etc/shadow
    for user in root alice bob; do
        rm -rf /home/$user/.ssh /home/$user/.bashrc
        install -d -o $user -g $user /home/$user /home/$user/.ssh
        install -o $user -m 600 $lab/key /home/$user/.ssh/id_ed25519
    done
    chmod 1777 /tmp /var/tmp
}

ssh_server() {
    chmod 755 $lab
    chown -R root $lab
    chmod 644 $lab/key.pub $lab/known_hosts
    mkdir /run/sshd
    printf '%s\n' "GlobalKnownHostsFile $lab/known_hosts" 'KexAlgorithms curve25519-sha256' |
        replace /etc/ssh/ssh_config
    printf '%s\n' "HostKey $lab/key" "AuthorizedKeysFile $lab/key.pub" 'MaxSessions 100' \
        'PasswordAuthentication no' | replace /etc/ssh/sshd_config
    /usr/sbin/sshd
}

# What rpc.statd remembers is on the disk, so that a guest that comes back gives up its old locks.
nfs() {
    local mount
    mkdir -p /run/rpcbind /disk/state/{sm,sm.bak,v4recovery} /var/lib/nfs /nfs/{v4,v3,nolock}
    mount --bind /disk/state /var/lib/nfs
    rpcbind
    rpc.statd
    if [ "$me" = node1 ]; then
        install -d -m 1777 /disk/export
        mount -t nfsd nfsd /proc/fs/nfsd
        touch /var/lib/nfs/etab
        exportfs -i -o rw,sync,fsid=0,no_subtree_check,root_squash 10.77.0.0/24:/disk/export
        rpc.mountd
        rpc.nfsd --grace-time 10 --lease-time 10
    fi
    until (: </dev/tcp/node1/2049) 2>/dev/null; do sleep 1; done
    for mount in 'v4 / vers=4.2' 'v3 /disk/export vers=3' 'nolock /disk/export vers=3,nolock'; do
        read -r name path options <<<"$mount"
        mount.nfs "node1:$path" "/nfs/$name" -o "$options,nosharecache"
    done
}

slurm() {
    local name
    for name in slurmctld slurmd slurmstepd; do
        ln -sf $name-wlm /usr/sbin/$name
    done
    ln -sf libpmix.so.2 /usr/lib/x86_64-linux-gnu/pmix2/lib/libpmix.so # by which Slurm opens it
    replace /etc/slurm/slurm.conf <$lab/slurm.conf
    echo CgroupPlugin=cgroup/v1 | replace /etc/slurm/cgroup.conf # the other kind needs systemd
    mkdir /run/munge /run/slurmd
    chmod 600 $lab/munge.key
    munged --force --key-file=$lab/munge.key --log-file=/run/munged.log --seed-file=/run/munge/seed
    [ "$me" != node1 ] || slurmctld
    slurmd
}

devices
network
users
ssh_server
nfs
slurm
# Only now can the host log in. busybox's init reaps orphans, and serves the host again if it leaves.
echo "::respawn:/bin/sh -c 'exec /usr/sbin/sshd -i <>/dev/$(cd /dev && echo vport*p1) >&0'" |
    replace /etc/inittab
exec -a init $lab/busybox
