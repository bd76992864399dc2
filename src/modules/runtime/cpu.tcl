# require-cpu TARGET refuses the module if init.sh has found that this node cannot run it.
proc require-cpu {target} {
    set runs [lindex [array get ::env __HPCPKG_CPU] 1]
    if {[module-info mode load] && $runs ne {} && [string first :$target: $runs] < 0} {
        set message "[module-info name] needs a CPU that runs $target, and this node's cannot"
        if {[info exists ::ModuleTool] && $::ModuleTool eq {Lmod}} {
            error $message
        }
        puts stderr "ERROR: $message"
        return -code break
    }
}
