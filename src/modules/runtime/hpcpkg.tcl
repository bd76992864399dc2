# The Tcl modulefiles of this store source this file, so that they work alike under
# Environment Modules 4 and 5 and under Lmod. hpcpkg writes it, and replaces any change.

# Each look at ::env goes through the whole environment, and `array get` copies it. With many
# modules loaded, that is most of what one more costs.
set ::hpcpkgLmod [expr {[info exists ::ModuleTool] && $::ModuleTool eq {Lmod}}]
set ::hpcpkgModules47 [expr {[info exists ::ModuleTool] && !$::hpcpkgLmod}]

# pushenv NAME VALUE sets a variable, and unloading brings its old value back.
# Modules 4 lacks the command, and that of Modules 5.2 cuts an old value at its first colon.
if {$::hpcpkgLmod} {
    rename pushenv hpcpkgLmodPushenv
}
proc pushenv {name value} {
    if {[module-info mode load] && ![regexp {[[\n~=\\]} $value] && ![info exists ::env($name)]
        && ![info exists ::env(__HPCPKG_WAS_$name)]} {
        setenv $name $value
    } else {
        hpcpkgPush $name [list $value]
    }
}

# hide-env NAME unsets a variable until the module is unloaded.
proc hide-env {name} {
    hpcpkgPush $name {}
}

# extend-env NAME ALONE BEFORE AFTER puts text around a variable's value, or sets it to ALONE.
proc extend-env {name alone before after} {
    set old [hpcpkgText $name]
    if {$old eq {}} {
        pushenv $name $alone
    } else {
        pushenv $name $before$old$after
    }
}

# keep-system-man-pages BODY runs the lines that add to MANPATH. Once that is set, man reads the
# system's pages only if it has an empty item. The first module adds one, and the last removes it.
proc keep-system-man-pages {body} {
    set sharers [hpcpkgText __HPCPKG_MANPATH]
    if {[module-info mode load]} {
        set alone [expr {[hpcpkgText MANPATH] eq {}}]
    } else {
        set alone [expr {$sharers eq [module-info name]}]
    }
    uplevel 1 $body
    if {$alone} {
        append-path MANPATH {}
    }
    if {$alone || $sharers ne {}} {
        append-path __HPCPKG_MANPATH [module-info name]
    }
}

# notice TEXT is shown on loading.
proc notice {text} {
    if {[module-info mode load]} {
        puts stderr $text
    }
}

# includes NAME... names the modules whose changes this one makes itself. Environment Modules then
# refuses any other build of their packages, as it would if they were loaded.
proc includes {args} {
    if {!$::hpcpkgLmod} {
        hpcpkgKeepAlone $args [hpcpkgText LOADEDMODULES]:[hpcpkgText __HPCPKG_INCLUDED]
        append-path __HPCPKG_INCLUDED [join $args :]
    }
}

# comes-with NAME... names the stack, compiler or MPI that has brought this module into view. Unlike
# Lmod, Modules would leave it loaded without them. During a switch, it is noted for open-level.
proc comes-with {args} {
    foreach above $args {
        prereq $above
    }
    if {!$::hpcpkgModules47} {
        return
    }
    set asked [hpcpkgAskedAs]
    if {[module-info command switch] && [module-info mode remove]} {
        if {[module-info tags auto-loaded]} {
            set asked {}
        }
        set noted [hpcpkgText __HPCPKG_SWITCHED]
        set ::env(__HPCPKG_SWITCHED) [linsert $noted 0 [module-info name] $asked $args]
    }
}

# open-level FOLDERS brings the modules of a stack, compiler or MPI into view. After a switch, Modules
# would load those that went only by their full names, which belong to the other's builds. So those
# names are made to ask for nothing more, and the shell then loads what the user had asked for.
proc open-level {folders} {
    # A collection has put them on the path already, and that would outlast this module.
    if {$::hpcpkgModules47 && [module-info command restore] && [module-info mode load]} {
        remove-path MODULEPATH $folders
    }
    prepend-path MODULEPATH $folders
    if {![module-info mode load] || ![info exists ::env(__HPCPKG_SWITCHED)]} {
        return
    }
    set gone {}
    set again {}
    foreach {name asked above} $::env(__HPCPKG_SWITCHED) {
        foreach each $above {
            if {![is-loaded $each] && $name ni $gone} {
                module-alias $name [module-info name]
                lappend gone $name
                lappend again {*}$asked
            }
        }
    }
    set ::env(__HPCPKG_SWITCHED) {}
    if {[llength $again] && [module-info shelltype] in {sh csh fish}} {
        # Modules may have brought back a build that both have, which need not be the one wanted.
        puts stdout "module unload [join [lreverse $gone]]; module load [join $again];"
    }
}

# These two came with Modules 5.1.
if {![llength [info commands depends-on]]} {
    proc depends-on {name} {
        module load $name
    }
}
if {![llength [info commands family]]} {
    proc family {name} {
        set variable MODULES_FAMILY_[string toupper $name]
        if {[module-info mode load] && [getenv $variable {}] ne {}} {
            error "unload [getenv $variable] first: only one $name can be loaded"
        }
        setenv $variable [file dirname [module-info name]]
    }
}

# A collection has the full name of each dependency that was not the default. After an upgrade, that
# build is in the way of its successor.
if {$::hpcpkgModules47 && [module-info command restore] && [module-info mode load]} {
    foreach replaced [module-info loaded [file dirname [module-info name]]] {
        module unload --not-req $replaced
    }
}

# The rest serves the commands above. A `setting` is a list of one value, or empty for no value.

proc hpcpkgText {name} {
    if {[info exists ::env($name)]} {
        return $::env($name)
    }
}

# Ends the loading of the modulefile.
proc hpcpkgRefuse {message} {
    if {$::hpcpkgLmod} {
        error $message
    }
    puts stderr "ERROR: $message"
    break
}

# The name by which this module was loaded. Modules forgets it, so __HPCPKG_ASKED keeps each that has
# a version and no hash, and is a plain word to a shell. Any other counts as the package's name.
# A reload unloads the module and asks for its full name, so __HPCPKG_RELOADED bridges that command.
proc hpcpkgAskedAs {} {
    set package [file dirname [module-info name]]
    set names {}
    if {[module-info mode load]} {
        set names [list [module-info specified]]
        set before [hpcpkgText __HPCPKG_RELOADED]
        if {[dict exists $before [module-info specified]]} {
            set names [list [dict get $before [module-info specified]]]
        }
    } elseif {[module-info mode remove]} {
        set names [split [hpcpkgText __HPCPKG_ASKED] |]
    }
    foreach name $names {
        if {[regexp {^([^/@]+)[/@][\w.+:,-]+$} $name - start] && $start eq $package
            && !($name eq [module-info name] && [regexp -- {-[a-z2-7]{7}$} $name])} {
            append-path --delim | __HPCPKG_ASKED $name
            set ::env(__HPCPKG_RELOADED) [dict replace [hpcpkgText __HPCPKG_RELOADED] [module-info name] $name]
            return $name
        }
    }
    return $package
}

proc hpcpkgKeepAlone {names others} {
    if {![module-info mode load]} {
        return
    }
    foreach other [split $others :] {
        set in_use([lindex [split $other /] 0]) $other
    }
    foreach name $names {
        set package [lindex [split $name /] 0]
        if {[info exists in_use($package)] && $in_use($package) ne $name} {
            hpcpkgRefuse "$name would conflict with $in_use($package), which is in use"
        }
    }
}

proc hpcpkgSetting {name} {
    if {[info exists ::env($name)] && [getenv $name -] eq $::env($name)} {
        return [list $::env($name)]
    }
    return {}
}

# Modules 5.2 hands a newline, `~` and `=` to the shell unquoted, and `[` to csh; 5.6 hands a
# backslash to fish. This tells the shell the true value, and returns one with spaces in their place
# for Modules to set first.
proc hpcpkgTellShell {name text} {
    set shell [module-info shelltype]
    if {![regexp {\n|(^|:)[~=]} $text] && ![regexp {^csh.*\[|^fish.*\\} $shell$text]} {
        return $text
    }
    switch -- $shell {
        sh {puts stdout "export $name='[string map {' '\\''} $text]';"}
        fish {puts stdout "set -gx $name '[string map {' \\' \\ \\\\} $text]';"}
        csh {
            set line [string map {\n { }} $text]
            puts stdout "setenv $name [regsub -all {[\t -/:-@[-^`\{-~]} $line {\\&}];"
        }
        default {return $text}
    }
    return [regsub -all {[[\n~=\\]} $text { }]
}

# While a module is unloaded, `unsetenv NAME VALUE` sets a variable and `setenv` unsets it.
proc hpcpkgApply {name setting} {
    set text [hpcpkgTellShell $name [lindex $setting 0]]
    if {[module-info mode load]} {
        if {[llength $setting]} {setenv $name $text} else {unsetenv $name}
    } else {
        if {[llength $setting]} {unsetenv $name $text} else {setenv $name {}}
    }
}

# __HPCPKG_WAS_NAME lists, in hexadecimal, each module that set NAME and the setting that it found.
# A first module that found none may be left out.
proc hpcpkgPush {name setting} {
    set lmod $::hpcpkgLmod
    if {$lmod || !([module-info mode load] || [module-info mode remove])} {
        if {![llength $setting]} {
            return [unsetenv $name]
        }
        # Lmod's pushenv forgets the value that it found, and never unsets a variable.
        set stacked [expr {$lmod && [info exists ::env(__LMOD_STACK_$name)]}]
        if {$lmod && !$stacked && [module-info mode load] && [info exists ::env($name)]} {
            hpcpkgLmodPushenv $name [string map {\n { }} $::env($name)]
            set stacked 1
        }
        set command [expr {$stacked ? {hpcpkgLmodPushenv} : {setenv}}]
        return [$command $name [string map {\n { }} [lindex $setting 0]]]
    }
    set hex [lindex [hpcpkgSetting __HPCPKG_WAS_$name] 0]
    set history [encoding convertfrom utf-8 [binary format H* $hex]]
    if {[module-info mode load]} {
        lappend history [list [module-info name] [hpcpkgSetting $name]]
        hpcpkgApply $name $setting
    } else {
        set at [lsearch -exact -index 0 $history [module-info name]]
        set found [lindex $history $at 1]
        if {$at >= 0} {
            set history [lreplace $history $at $at]
        } else {
            set at 0
        }
        if {$at < [llength $history]} {
            # A module that was loaded later has set it too, and will bring this back.
            lset history $at 1 $found
        } else {
            hpcpkgApply $name $found
        }
    }
    binary scan [encoding convertto utf-8 $history] H* hex
    hpcpkgApply __HPCPKG_WAS_$name [lrange $hex 0 end]
}

if {[info exists ::env(__HPCPKG_INCLUDED)]} {
    hpcpkgKeepAlone [list [module-info name]] $::env(__HPCPKG_INCLUDED)
}
