-- The kinds of a kernel's parameters and results, as generated modules name them.
--
-- Each has a C type, `to_c(value, kernel)`, which checks a caller's value, and `from_c(value)`.
local ffi = require "ffi"
local core = require "thnn.core"
local tensor = require "thnn.tensor"

local is, unchanged = {}, core.unchanged

local function reject(kernel, name, expected, value)
  core.raise(("%s: %s must be %s, got %s"):format(kernel, name, expected, core.describe(value)))
end

--- The library's state. The binding passes it for the caller.
is.state = { ctype = "void*", implicit = true }

local tensor_pointer = ffi.typeof("THTensor*")

--- `other` is a second class that will do.
function is.tensor(name, column, optional, other)
  local class = tensor.classes[column]
  local expected = "a " .. class.type_name .. (other and " or a " .. other.type_name or "")
  expected, other = expected .. (optional and " or nil" or ""), other or class
  return {
    ctype = "THTensor*",
    to_c = function(value, kernel)
      if getmetatable(value) == class or getmetatable(value) == other then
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

--- An index tensor that is only read.
function is.indices(name, column, optional)
  return is.tensor(name, column, optional, tensor.classes[column].siblings.Int)
end

--- `store(item)` gives what C holds for an item, or nil if it will not do.
local function list_of(header, item_type, expected, name, optional, store)
  -- One object, so that the items last as long as the header that points at them.
  local holder = ffi.typeof(("struct { %s list; %s items[?]; }"):format(header, item_type))
  return {
    ctype = "const void*",
    to_c = function(value, kernel)
      if optional and value == nil then
        return nil
      elseif not core.is_list(value) then
        reject(kernel, name, "a table" .. (optional and " or nil" or ""), value)
      end
      local made = holder(#value)
      made.list.data, made.list.size = made.items, #value
      for index = 1, #value do
        local item = store(value[index])
        if not item then
          reject(kernel, ("%s[%d]"):format(name, index), expected, value[index])
        end
        made.items[index - 1] = item
      end
      return made
    end,
  }
end

function is.integers(name, optional)
  local expected = "a whole number that fits int64_t"
  return list_of("THLongStorage", "int64_t", expected, name, optional, function(item)
    return core.fits(item, 64, true) and item
  end)
end

function is.tensors(name, column, optional)
  local class = tensor.classes[column]
  return list_of("THTensorList", "THTensor*", "a " .. class.type_name, name, optional, function(item)
    return getmetatable(item) == class and item.pointer or ffi.istype(tensor_pointer, item) and item
  end)
end

--- A parameter for which nil stands for `default`.
function is.default(default, parameter)
  local to_c = parameter.to_c
  function parameter.to_c(value, kernel)
    if value == nil then
      value = default
    end
    return to_c(value, kernel)
  end
  return parameter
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

--- A Lua string, or what any other pointer takes.
function is.string(name, optional)
  local parameter = is.pointer(name, "const char*", optional)
  local to_c = parameter.to_c
  function parameter.to_c(value, kernel)
    if type(value) == "cdata" or (optional and value == nil) then
      return to_c(value, kernel)
    elseif type(value) ~= "string" or value:find("\0", 1, true) then
      reject(kernel, name, "a string with no zero byte", value)
    end
    return value
  end
  return parameter
end

return is
