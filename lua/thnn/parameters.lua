-- The kinds of a kernel's parameters and results, as generated modules name them.
--
-- Each has a C type, `to_c(value, kernel)`, which checks a caller's value, and `from_c(value)`.
local ffi = require "ffi"
local core = require "thnn.core"
local tensor = require "thnn.tensor"

local is, unchanged = {}, core.unchanged

local function reject(kernel, name, expected, value)
  -- Level 4 is the kernel's caller, past this function, `to_c` and the kernel's wrapper.
  error(("%s: %s must be %s, got %s"):format(kernel, name, expected, core.describe(value)), 4)
end

--- The library's state. The binding passes it for the caller.
is.state = { ctype = "void*", implicit = true }

local tensor_pointer = ffi.typeof("THTensor*")

function is.tensor(name, column, optional)
  local class = tensor.classes[column]
  local expected = "a " .. class.type_name .. (optional and " or nil" or "")
  return {
    ctype = "THTensor*",
    to_c = function(value, kernel)
      if getmetatable(value) == class then
        return value.pointer
      end
      if not (ffi.istype(tensor_pointer, value) or (optional and value == nil)) then
        reject(kernel, name, expected, value)
      end
      return value
    end,
    from_c = function(pointer)
      return pointer ~= nil and core.adopt(class, pointer) or nil
    end,
  }
end

function is.boolean(name)
  return {
    ctype = "bool",
    to_c = function(value, kernel)
      if type(value) ~= "boolean" then
        reject(kernel, name, "true or false", value)
      end
      return value
    end,
    from_c = unchanged,
  }
end

function is.integer(name, bits, signed)
  local ctype = (signed and "int" or "uint") .. bits .. "_t"
  return {
    ctype = ctype,
    to_c = function(value, kernel)
      if not core.fits(value, bits, signed) then
        reject(kernel, name, "a whole number that fits " .. ctype, value)
      end
      return value
    end,
    from_c = core.to_number,
  }
end

--- `packed` names the element type of a number that crosses as a struct.
function is.real(name, ctype, packed)
  local element = packed and tensor.classes[packed].element
  return {
    ctype = ctype,
    to_c = function(value, kernel)
      if type(value) ~= "number" then
        reject(kernel, name, "a number", value)
      end
      return element and element.to_c(value) or value
    end,
    from_c = element and element.from_c or unchanged,
  }
end

local generator_pointer = ffi.typeof("THGenerator*")

--- nil stands for the process's own generator.
function is.generator(name)
  return {
    ctype = "THGenerator*",
    to_c = function(value, kernel)
      if value ~= nil and not ffi.istype(generator_pointer, value) then
        reject(kernel, name, "a generator or nil", value)
      end
      return value
    end,
    from_c = unchanged,
  }
end

--- Any other pointer: the caller passes an FFI pointer or array.
function is.pointer(name, ctype, optional)
  local pointer_type = ffi.typeof(ctype)
  return {
    ctype = ctype,
    to_c = function(value, kernel)
      local fits = type(value) == "cdata" and pcall(pointer_type, value)
      if (value == nil and not optional) or (value ~= nil and not fits) then
        reject(kernel, name, "FFI data that converts to " .. ctype, value)
      end
      return value
    end,
    from_c = unchanged,
  }
end

return is
