# shellcheck shell=sh
# Links each of rdma-core's diagnostics into this prefix.
mkdir -p "$PREFIX/sbin"
for tool in dump_fts ibaddr ibcacheedit ibccconfig ibccquery ibhosts iblinkinfo ibnetdiscover \
    ibnodes ibping ibportstate ibqueryerrors ibroute ibrouters ibstat ibstatus ibswitches \
    ibsysstat ibtracert perfquery saquery sminfo smpdump smpquery vendstat; do
    test -x "$HPCPKG_DEP_RDMA_CORE/sbin/$tool"
    ln -s "$HPCPKG_DEP_RDMA_CORE/sbin/$tool" "$PREFIX/sbin/$tool"
done
