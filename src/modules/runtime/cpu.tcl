# require-cpu TARGET refuses the module if init.sh has found that this node cannot run it.
proc require-cpu {target} {
    set runs [hpcpkgText __HPCPKG_CPU]
    if {$runs ne {} && [string first :$target: $runs] < 0 && [module-info mode load]} {
        hpcpkgRefuse "[module-info name] needs a CPU that runs $target, and this node's cannot"
    }
}
