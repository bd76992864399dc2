-- The Lua modulefiles of this store load this file. hpcpkg writes it, and replaces any change.
local hpcpkg = {}

-- Before 8.7.60, Lmod keeps the oldest value after the last pushenv is undone, and would bring it
-- back in place of one that the user has set since. So it is laid down twice, and that pair clears
-- the stack.
local function push_and_clear(name, stack, value)
    local old = os.getenv(name) or false
    if mode() == "load" and not os.getenv(stack) then
        pushenv(name, old)
        if not (os.getenv(stack) or ":"):find(":") then pushenv(name, old) end
    end
    pushenv(name, value)
    if mode() == "unload" and (os.getenv(stack) or ""):find("^([^:]*):%1$") then
        setenv(stack, "")
    end
end

-- With no old value to keep, setenv does, and saves Lmod a variable to copy for each later module.
local function push(name, value)
    local stack = "__LMOD_STACK_" .. name
    if value and not os.getenv(stack) and (mode() == "unload" or not os.getenv(name)) then
        setenv(name, value)
    elseif convertToCanonical(LmodVersion()) < convertToCanonical("8.7.60") then
        push_and_clear(name, stack, value)
    else
        pushenv(name, value)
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

-- Runs a function that gives the help. Lmod 9 would drop what it takes for the marks of Markdown.
function hpcpkg.as_plain_text(describe)
    local detector = package.loaded.MarkdownDetector or {}
    local is_markdown = detector.isMarkdown
    detector.isMarkdown = function() return false end
    describe()
    detector.isMarkdown = is_markdown
end

-- A collection holds a checksum of what each module loads and adds to MODULEPATH, and the full names
-- of those that it loaded. An upgrade changes both. So the two functions below do nothing for the
-- checksum, and while a collection is restored they put right what it says.
local step = mcp:name()
local is_summing, is_restoring = step == "MC_ComputeHash", step == "MC_MgrLoad"
local restored = package.loaded.hpcpkg_restored or {}
package.loaded.hpcpkg_restored = restored

-- Loads a module with this one. `alias_variable` tells if it is loaded already, under a short name.
function hpcpkg.depends_on(name, alias_variable)
    if is_summing or os.getenv(alias_variable) == name then return end
    if not is_restoring or (isloaded(name) and not restored[name]) then return depends_on(name) end
    local restoring = mcp
    restored[name] = true
    mcp = MCP -- the one that really loads
    depends_on(name)
    mcp = restoring
end

-- When MODULEPATH changes, Lmod loads each module again, but 8.6 overlooks one that was asked for by
-- the start of its version, as `openmpi/5`. That would stay, with the other side's libraries.
function hpcpkg.reload_by_any_name()
    local loaded = package.loaded.MT
    local look_up = loaded.lookup_w_userName
    if package.loaded.hpcpkg_reloads or not look_up then return end
    package.loaded.hpcpkg_reloads = true
    function loaded.lookup_w_userName(self, name)
        local short = name:match("^[^/]*")
        return look_up(self, name) or (self:exists(short) and self:userName(short) == name and short)
    end
end

-- Brings a level of the hierarchy into view. It has a folder in each root, with `:` between them.
function hpcpkg.open_level(folders)
    if is_summing then return end
    hpcpkg.reload_by_any_name()
    for folder in (is_restoring and folders or ""):gmatch("[^:]+") do
        restored[folder] = true
        for other in (os.getenv("MODULEPATH") or ""):gmatch("[^:]+") do
            if dirname(other) == dirname(folder) and not restored[other] then
                remove_path("MODULEPATH", other)
            end
        end
    end
    prepend_path("MODULEPATH", folders)
end
