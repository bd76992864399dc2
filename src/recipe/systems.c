#include "recipe/systems.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define AUTORECONF WORDS("autoreconf", "-fi")
#define MAKE_SETTINGS "PREFIX={prefix}", "prefix={prefix}", "{args}", "{make_args}"
/* For a tool that cannot join make's pool, and would take every core. */
#define WITH_JOBS(command) "/bin/sh", "-c", ("exec " command " \"$HPCPKG_JOBS\" \"$@\""), "sh"
/* A CMake project that has no tests has no target for them either. */
#define IF_CTEST(command)                                                                          \
    "/bin/sh", "-c", ("[ ! -e CTestTestfile.cmake ] || exec " command " \"$@\""), "sh"
#define PYTHON_STEP(name) ("{stage}/" PYTHON_SCRIPT), name

const char *const PHASE_NAMES[] = {"bootstrap", "configure", "build", "test", "install"};

const struct build_system BUILD_SYSTEMS[] = {
    {.name = "none", .optimiser = OPTIMISES_NEVER},
    {
        .name = "autotools",
        .commands = {AUTORECONF, WORDS("{configure}", "--prefix={prefix}", "{args}"),
                     WORDS("make", "{make_args}"), WORDS("make", "check", "{make_args}"),
                     WORDS("make", "install", "{make_args}")},
        .probes = {"config.log", "$? = 132", "ac_cv_NAME=yes"},
        .optimiser = OPTIMISES_WITHOUT_FLAGS,
        .publishes_cc = true,
    },
    {
        .name = "cmake",
        .tools = {{"cmake", DEP_BUILD}},
        .commands = {AUTORECONF,
                     WORDS("cmake", "-G", "Unix Makefiles", "{source}",
                           "-DCMAKE_INSTALL_PREFIX={prefix}", "-DCMAKE_INSTALL_LIBDIR=lib",
                           "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_PREFIX_PATH={prefixes}",
                           "-DCMAKE_BUILD_RPATH={rpaths}", "-DCMAKE_INSTALL_RPATH={rpaths}",
                           "{needed_args}", "{args}"),
                     WORDS("make", "{make_args}"), WORDS(IF_CTEST("make test"), "{make_args}"),
                     WORDS("make", "install", "{make_args}")},
        /* CMake puts a build type's own -O last, and reads no libraries from the environment. */
        .if_optimised = WORDS("-DCMAKE_{language}_FLAGS_RELEASE=-DNDEBUG",
                              "-DCMAKE_{language}_FLAGS_RELWITHDEBINFO=-g -DNDEBUG"),
        .if_libraries = WORDS("-DCMAKE_{language}_STANDARD_LIBRARIES={libraries}"),
        /* There, GNUInstallDirs would move these to /etc/opt, /var/opt and /var/run/opt. */
        .if_under_opt = WORDS("-DCMAKE_INSTALL_SYSCONFDIR={prefix}/etc",
                              "-DCMAKE_INSTALL_LOCALSTATEDIR={prefix}/var",
                              "-DCMAKE_INSTALL_RUNSTATEDIR={prefix}/var/run"),
        .probes = {"CMakeCache.txt", "=FAILED_TO_RUN", "-DNAME=1"},
        .optimiser = OPTIMISES_ITSELF,
        .out_of_tree = true,
        .ignores_cppflags = true,
    },
    {
        .name = "make",
        .commands = {AUTORECONF, NULL, WORDS("make", MAKE_SETTINGS),
                     WORDS("make", "check", MAKE_SETTINGS),
                     WORDS("make", "install", MAKE_SETTINGS)},
        .optimiser = OPTIMISES_WITHOUT_FLAGS,
    },
    {.name = "script", .commands = {AUTORECONF}, .optimiser = OPTIMISES_NEVER},
    {
        .name = "meson",
        .tools = {{"meson", DEP_BUILD}, {"ninja", DEP_BUILD}},
        /* Its install takes out the RPATHs that it added itself, and keeps those of LDFLAGS. */
        .commands = {AUTORECONF,
                     WORDS("meson", "setup", "--prefix={prefix}", "--libdir=lib",
                           "--buildtype=release", "--wrap-mode=nodownload", "{args}", ".",
                           "{source}"),
                     WORDS(WITH_JOBS("ninja -v -j"), "{make_args}"),
                     WORDS(WITH_JOBS("meson test --print-errorlogs --num-processes")),
                     WORDS("ninja", "install")},
        .probes = {"meson-logs/meson-log.txt", "runs: NO (-4)", "the project's own option"},
        .optimiser = OPTIMISES_ITSELF,
        .out_of_tree = true,
        .typed_options = true,
    },
    {
        .name = "python",
        .tools = {{"python", DEP_BUILD | DEP_RUN}},
        .commands = {AUTORECONF, WORDS("{interpreter}", "-I", PYTHON_STEP("prepare")),
                     WORDS("{stage}/venv/bin/python3", PYTHON_STEP("build"), "{args}"), NULL,
                     WORDS("{stage}/venv/bin/python3", PYTHON_STEP("install"))},
        .search_variable = "PYTHONPATH",
        .search_folder = "${prefix}/lib/python${deps.python.version.major_minor}/site-packages",
        .import_check = WORDS("${prefix}/bin/python3", "-ISB", PYTHON_SCRIPT, "import"),
        .optimiser = OPTIMISES_WITHOUT_FLAGS,
        .makes_wheel = true,
    },
    {
        .name = "perl",
        .tools = {{"perl", DEP_BUILD | DEP_RUN}},
        /* `install` would add a log of the date. */
        .commands = {AUTORECONF,
                     WORDS("{interpreter}", "Makefile.PL", "INSTALL_BASE={prefix}", "NO_PACKLIST=1",
                           "{args}"),
                     WORDS("make", "{make_args}"), WORDS("make", "test", "{make_args}"),
                     WORDS("make", "pure_install", "{make_args}")},
        .search_variable = "PERL5LIB",
        .search_folder = "${prefix}/lib/perl5",
        .optimiser = OPTIMISES_ITSELF,
    },
};
const size_t BUILD_SYSTEM_COUNT = COUNT(BUILD_SYSTEMS);

const char *build_system_names(struct arena *a)
{
    strs names = {0};
    for (size_t i = 1; i < COUNT(BUILD_SYSTEMS); i++)
        PUSH(a, names, BUILD_SYSTEMS[i].name);
    return strs_join(a, names, " ");
}

strs build_system_search_variables(struct arena *a)
{
    strs names = {0};
    for (size_t i = 1; i < COUNT(BUILD_SYSTEMS); i++)
        if (BUILD_SYSTEMS[i].search_variable)
            PUSH(a, names, BUILD_SYSTEMS[i].search_variable);
    return names;
}

bool build_system_is_bare(const struct build_system *system)
{
    return !system->commands[PHASE_BUILD];
}
