-- libTHMath and libTHCMath, each loaded when a tensor first needs it.
local core = require "thnn.core"

local operations = {}

local function on_demand(find)
  return setmetatable({}, {
    __index = function(found, name)
      found[name] = find(name)
      return found[name]
    end,
  })
end

operations.libraries = on_demand(core.open)

--- The functions of THTensorMath.h for a class, by name. They take C values and raise errors.
-- One that the class lacks is false, as all are on CUDA without libTHCMath.
function operations.of(column, cuda)
  return on_demand(function(name)
    local library = not cuda and operations.libraries.THMath
    local found, operation = pcall(function()
      return (library or operations.libraries.THCMath)[("TH%sTensor_%s"):format(column, name)]
    end)
    return found and function(...)
      local result = operation(...)
      local message = core.take_error()
      if message then
        core.raise(message)
      end
      return result
    end
  end)
end

return operations
