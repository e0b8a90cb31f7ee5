-- A constructor's arguments: a list of { field, default }, where a default may also be `nil`
-- (`is_optional`) or an earlier argument (`fallback`).
local core = require "thnn.core"

local arguments = {}

local LITERALS = { ["true"] = true, ["false"] = false }

--- Reads a list such as "kW kH dW=1 dH=dW weights=nil".
function arguments.parse(text)
  local list = {}
  for field, default in text:gmatch("([%w_]+)=?(%S*)") do
    local value = tonumber(default) or LITERALS[default]
    local argument = { field = field, default = value, is_optional = default ~= "" }
    argument.fallback = value == nil and default ~= "" and default ~= "nil" and default or nil
    list[#list + 1] = argument
  end
  return list
end

local function fail(module, fault)
  local names = {}
  for place, argument in ipairs(module.arguments) do
    names[place] = argument.is_optional and "[" .. argument.field .. "]" or argument.field
  end
  core.raise(("%s(%s): %s"):format(module.type_name, table.concat(names, ", "), fault))
end

--- The values in the order of the list. One table without a first entry gives them by name.
local function in_order(module, ...)
  local first, values, places = ..., { ... }, {}
  local is_plain_table = type(first) == "table" and not getmetatable(first)
  if select("#", ...) == 1 and is_plain_table and first[1] == nil then
    values = {}
    for place, argument in ipairs(module.arguments) do
      places[argument.field] = place
    end
    for name, value in pairs(first) do
      values[places[name] or fail(module, "there is no argument " .. tostring(name))] = value
    end
  end
  -- A spare flag is Torch7's leave to work in place, which no module needs to take.
  for place = #module.arguments + 1, select("#", ...) do
    if values[place] ~= nil and type(values[place]) ~= "boolean" then
      fail(module, ("argument %d is one too many"):format(place))
    end
  end
  return values
end

--- Puts each argument in its field. A module starts in double, and so do the tensors it is given.
function arguments.take(module, ...)
  local values = in_order(module, ...)
  for place, argument in ipairs(module.arguments) do
    local value = values[place]
    if value == nil and not argument.is_optional then
      fail(module, argument.field .. " is missing")
    elseif value == nil then
      value = argument.fallback and module[argument.fallback] or argument.default
    elseif type(argument.default) == "boolean" then
      value = value ~= false
    elseif core.is_tensor(value) and not argument.holds_integers then
      value = value:double()
    end
    module[argument.field] = value
  end
end

--- The required arguments, and by name the others that were changed.
function arguments.show(module)
  local shown = {}
  for _, argument in ipairs(module.arguments) do
    local value = module[argument.field]
    if type(argument.default) == "boolean" then -- `bias` holds the tensor that it asked for
      value = value ~= nil and value ~= false
    end
    if not argument.is_optional then
      shown[#shown + 1] = value ~= nil and core.describe(value) or nil
    elseif value ~= (argument.fallback and module[argument.fallback] or argument.default) then
      shown[#shown + 1] = argument.field .. "=" .. core.describe(value)
    end
  end
  return table.concat(shown, ", ")
end

return arguments
