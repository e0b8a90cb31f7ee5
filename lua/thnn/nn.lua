-- Modules over the kernels, with Torch7's names and arguments. See docs/lua.md.
local THNN = require "thnn"
local arguments = require "thnn.nn.arguments"
local core = require "thnn.core"
local define_layer = require "thnn.nn.layer"
local marks = require "thnn.nn.marks"
local nn = require "thnn.nn.module"

require "thnn.nn.containers"
require "thnn.nn.modern"
require "thnn.nn.plumbing"
require "thnn.nn.torch7"

local families = marks.families(THNN.marks)

-- Their marks do not make a module: the caller sizes the output of one, and scatters the weight's
-- gradient of the other.
local NEEDS_CODE = { SparseLinear = true, IndexLinear = true }

for kernel, family in pairs(families) do
  local name = kernel:match("^(.+)_updateOutput$")
  if name and #family > 0 and not (nn[name] or NEEDS_CODE[name]) then
    define_layer(name, marks.read(family, {}))
  end
end

local function is_known(family, name)
  for _, kernel in ipairs({ family.forward, unpack(family) }) do
    if marks.find(kernel, "name", name) then
      return true
    end
  end
end

--- Defines nn[name] over a forward kernel, whose parameters are the fields of the same names,
-- or of those in `fields`. Its constructor takes them as they are, tensors too.
function nn.layer(name, kernel, fields)
  local family = families[kernel]
  if not family then
    core.raise("layer: there is no forward kernel named " .. tostring(kernel))
  end
  for key in pairs(fields or {}) do
    if not is_known(family, key) then
      core.raise(("layer: %s has no parameter %s to rename"):format(kernel, key))
    end
  end
  local layer, taken = marks.read(family, fields or {}, true), {}
  for _, parameter in ipairs(family.forward) do
    local kind = layer.kinds[parameter]
    if kind == "parameters" or kind == "settings" or kind == "switches" then
      taken[#taken + 1] = layer.field(parameter.name)
    end
  end
  local Layer = define_layer(name, layer)
  Layer.arguments = arguments.parse(table.concat(taken, " "))
  function Layer:init(...)
    for place, field in ipairs(taken) do
      self[field] = select(place, ...)
    end
  end
  return Layer
end

return nn
