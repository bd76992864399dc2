-- Lmod loads each module again from the stack, by the name that it was asked for. A name that the
-- stack lacks would go on leading to the root's own module, and so that is unloaded.
local function is_in(folder, name)
    return isDir(pathJoin(folder, name)) or isFile(pathJoin(folder, name .. ".lua"))
end

local function is_in_a_level(levels, name)
    if not isDir(levels) then return false end
    local found = false
    for level in lfs.dir(levels) do
        found = found or (level:sub(1, 1) ~= "." and is_in(pathJoin(levels, level), name))
    end
    return found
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
