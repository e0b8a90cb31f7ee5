-- Watches the vectors of `getParameters`: training one that its modules have left would do nothing.
local core = require "thnn.core"

local vectors = {}

local WEAK = { __mode = "k" }
local viewers = setmetatable({}, WEAK) -- by vector, then by module: the fields that view it

local Retired = { type_name = "a vector whose parameters have moved (call getParameters again)" }
for event in ("index newindex add sub mul div unm tostring"):gmatch("%S+") do
  Retired["__" .. event] = function()
    core.raise("cannot use " .. Retired.type_name)
  end
end

local function is_view(value, vector)
  return core.is_tensor(value) and value.pointer.storage == vector.pointer.storage
end

function vectors.watch(vector, modules)
  viewers[vector] = setmetatable({}, WEAK)
  for _, module in ipairs(modules) do
    local fields = {}
    for field, value in pairs(module) do
      fields[#fields + 1] = field ~= "output" and is_view(value, vector) and field or nil
    end
    viewers[vector][module] = fields
  end
  return vector
end

local function retire_if_left(vector, module, fields)
  for _, field in ipairs(fields) do
    if module[field] and not is_view(module[field], vector) then
      viewers[vector], vector.pointer = nil, nil
      return setmetatable(vector, Retired)
    end
  end
end

--- Makes any use of a vector an error, if a field that viewed it now holds other memory.
function vectors.retire()
  for vector, modules in pairs(viewers) do
    for module, fields in pairs(modules) do
      if retire_if_left(vector, module, fields) then
        break
      end
    end
  end
end

--- The same for the fields of one module, which costs little enough for every training step.
function vectors.retire_left_by(module)
  for vector, modules in pairs(viewers) do
    if modules[module] then
      retire_if_left(vector, module, modules[module])
    end
  end
end

return vectors
