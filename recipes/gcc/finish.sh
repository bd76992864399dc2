# shellcheck shell=sh
# Runs after GCC is installed.
gcc=$PREFIX/bin/gcc
private=$(dirname "$("$gcc" -print-libgcc-file-name)")
runtime=$(realpath -s "$PREFIX/lib/$("$gcc" -print-multi-os-directory)")

# What this compiler links finds this compiler's libstdc++ and libgfortran, with no LD_LIBRARY_PATH.
"$gcc" -dumpspecs >specs.new
printf '*link_libgcc:\n+ %%{!static:%%{!static-pie:%%{!r:-rpath %s}}}\n\n' "$runtime" >>specs.new
mv specs.new "$private/specs"

# Edited copies of the system's headers would hide the real ones after an update of the system.
find "$private/include-fixed" -mindepth 1 -maxdepth 1 ! -name limits.h ! -name syslimits.h -exec rm -r {} +
