-- Lmod loads each module again from the stack, by the name that it was asked for. A name that the
-- stack lacks would go on leading to the root's own module, and so that is unloaded.
local function any_in(folder, fits)
    if not isDir(folder) then return false end
    local found = false
    for entry in lfs.dir(folder) do
        found = found or (entry:sub(1, 1) ~= "." and fits(entry))
    end
    return found
end

-- To Lmod, `gcc/12` is also 12.2.0.
local function is_in(folder, name)
    local package, version = name:match("([^/]*)/?(.*)")
    return any_in(pathJoin(folder, package), function(file)
        return version == "" or file:find(version .. ".", 1, true) == 1
    end)
end

local function is_in_a_level(levels, name)
    return any_in(levels, function(level) return is_in(pathJoin(levels, level), name) end)
end

-- A site may keep modulefiles of its own among those of hpcpkg, which all start alike.
local function first_line(path)
    local file = io.open(path)
    local line = file and file:read()
    if file then file:close() end
    return line
end

local function unload_others(of_root, core, levels)
    if mode() ~= "load" then return end
    local loaded = loaded_modules()
    for i = #loaded, 1, -1 do
        local name, path = loaded[i].userName, loaded[i].fn
        if path:find(of_root .. "/", 1, true) == 1 and (loaded[i].ref_count or 0) == 0
            and not is_in(core, name) and not is_in_a_level(levels, name)
            and first_line(path) == first_line(myFileName()) then
            LmodMessage(name .. " is not part of " .. myModuleFullName() .. ", and is unloaded")
            unload(loaded[i].sn)
        end
    end
end
