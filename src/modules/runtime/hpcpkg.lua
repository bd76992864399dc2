-- The Lua modulefiles of this store load this file. hpcpkg writes it, and replaces any change.
local hpcpkg = {}

-- Lmod keeps the oldest value after the last pushenv is undone, and would bring it back in place
-- of one that the user has set since. So it is laid down twice, and that pair clears the stack.
local function push(name, value)
    local stack, old = "__LMOD_STACK_" .. name, os.getenv(name) or false
    if mode() == "load" and not os.getenv(stack) then
        pushenv(name, old)
        if not (os.getenv(stack) or ":"):find(":") then pushenv(name, old) end
    end
    pushenv(name, value)
    if mode() == "unload" and (os.getenv(stack) or ""):find("^([^:]*):%1$") then
        setenv(stack, "")
    end
end

-- csh expands globs in Lmod's output whatever the quoting, so those need tcsh 6.24's octal form.
local function csh_character(c)
    return c:find("[][{}*?~\t]") and ("$'\\%03o'"):format(c:byte()) or "\\" .. c
end

-- Lmod 8.6 hands a newline to a shell unquoted, `=` to zsh, and more to csh. This tells the shell
-- the true value, and returns one with spaces in their place for Lmod to set first.
local function tell_shell(name, value)
    local shell = myShellType()
    local unsafe = shell == "csh" and "[^%w/.:,+@=_ -]" or "\n"
    local code = ({
        sh = "export " .. name .. "='" .. value:gsub("'", "'\\''") .. "'",
        fish = "set -gx " .. name .. " '" .. value:gsub("['\\]", "\\%0") .. "'",
        csh = "setenv " .. name .. " " .. value:gsub("\n", " "):gsub("[%p%s]", csh_character) .. ";",
    })[shell]
    if not code or not (value:find(unsafe) or (":" .. value):find(":=")) then return value end
    execute{cmd = code, modeA = {"load"}}
    return (value:gsub(unsafe, " "):gsub("=", " "))
end

-- Sets a variable, or unsets it if the value is false. Unloading brings its old value back.
function hpcpkg.pushenv(name, value)
    push(name, value and tell_shell(name, value))
end

-- Puts text around a variable's value, or sets it to `alone`.
function hpcpkg.extend_env(name, alone, before, after)
    local old = os.getenv(name) or ""
    hpcpkg.pushenv(name, old == "" and alone or before .. old .. after)
end

-- Runs a function that adds to MANPATH. Once that is set, man reads the system's pages only if it
-- has an empty item. The first module adds one, and the last removes it.
function hpcpkg.keep_system_man_pages(add)
    local sharers = os.getenv("__HPCPKG_MANPATH")
    local alone = (os.getenv("MANPATH") or "") == "" or sharers == myModuleName()
    add()
    if alone then append_path("MANPATH", "") end
    if alone or sharers then append_path("__HPCPKG_MANPATH", myModuleName()) end
end
