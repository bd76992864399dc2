# shellcheck shell=sh
# subnet.sh COMMAND...: simulates the fabric in subnet.net, has OpenSM sweep it once and dump its
# tables here, then runs the command on one of its hosts. ibsim talks over a Unix socket.
set -e
mkdir cache
export IBSIM_SOCKNAME="test$$" SIM_HOST=first OSM_CACHE_DIR="$PWD/cache" OSM_TMP_DIR="$PWD"

ibsim -s -n subnet.net >ibsim.log 2>&1 &
trap 'kill $!' EXIT
until grep -q "@$IBSIM_SOCKNAME:ctl" /proc/net/unix; do
    kill -0 $! || { cat ibsim.log; exit 1; }
    sleep 0.1
done

ibsim-run opensm --once -D 0x43 -f "$PWD/opensm.log"
ibsim-run "$@"
