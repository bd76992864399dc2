-- Refuses the module if init.sh has found that this node cannot run the target.
local function require_cpu(target)
    local runs = os.getenv("__HPCPKG_CPU") or ""
    if mode() == "load" and runs ~= "" and not runs:find(":" .. target .. ":", 1, true) then
        LmodError(myModuleFullName() .. " needs a CPU that runs " .. target .. ", and this node's cannot")
    end
end
