-- libTH through the FFI: its declarations, its errors, and how libraries are found.
local ffi = require "ffi"

ffi.cdef((require "thnn.declarations"))

local core = {
  CPU = ffi.C.TH_CPU,
  MAX_DIMS = ffi.C.TH_MAX_DIMS,
  classes = {}, -- of tensors, by column ("Float") and by type name ("torch.FloatTensor")
  is_tensor_class = {},
}

-- What the name of each of this package's chunks starts with, but for those that it writes itself.
local ROOT = debug.getinfo(1, "S").source:gsub("/core%.lua$", "")

local function is_own(source)
  local rest = source:sub(1, #ROOT) == ROOT and source:sub(#ROOT + 1) or ""
  return rest == ".lua" or rest:find("^/") or source:find("^=thnn ")
end

--- Raises an error at the line of the script that called into this package, however deep that was.
function core.raise(message)
  local level, frame = 1, nil
  repeat
    level = level + 1
    frame = debug.getinfo(level, "S")
  until not frame or (frame.what ~= "C" and not is_own(frame.source))
  error(message, level)
end

-- LuaJIT unloads a library when its handle is collected, even if finalizers still need it.
local keep_loaded = {}

--- Loads lib<name>.so from `folder`, from package.cpath, or wherever the dynamic loader finds it.
function core.open(name, folder)
  local file = "lib" .. name
  local path = (folder and folder .. "?.so;" or "") .. package.cpath
  local library = ffi.load(package.searchpath(file, path, "") or file .. ".so")
  keep_loaded[#keep_loaded + 1] = library
  return library
end

local TH = core.open("TH")
core.TH = TH

--- The calling thread's error, which is then forgotten; or nil.
function core.take_error()
  local pointer = TH.THGetLastError()
  if pointer == nil then
    return nil
  end
  local message = ffi.string(pointer)
  TH.THClearLastError()
  return message
end

--- Passes on the result of a C function that fails by returning NULL or false.
function core.check(result)
  if result == nil or result == false then
    core.raise(core.take_error())
  end
  return result
end

local int64, uint64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")

--- Whether a number or a 64-bit cdata is whole and fits the integer type.
function core.fits(value, bits, signed)
  if type(value) == "number" then
    local limit = 2 ^ (signed and bits - 1 or bits)
    return value == math.floor(value) and value < limit and value >= (signed and -limit or 0)
  end
  if not (ffi.istype(int64, value) or ffi.istype(uint64, value)) then
    return false
  end
  if bits < 64 then
    return core.fits(tonumber(value), bits, signed)
  end
  return signed == ffi.istype(int64, value) or ffi.cast(int64, value) >= 0
end

--- A Lua number, unless that would round a 64-bit integer.
function core.to_number(value)
  local number = tonumber(value)
  return (type(value) == "number" or math.abs(number) < 2 ^ 53) and number or value
end

function core.unchanged(value)
  return value
end

function core.is_tensor(value)
  return core.is_tensor_class[getmetatable(value) or false] == true
end

function core.expect_tensor(value, what)
  if not core.is_tensor(value) then
    core.raise(what .. " must be a tensor, got " .. core.describe(value))
  end
end

--- The 0-based axis of a dimension that counts from 1, or from -1 at the end.
function core.axis_of(dimension, rank, caller)
  if not core.fits(dimension, 32, true) or dimension == 0 or math.abs(dimension) > rank then
    core.raise(("%s: no dimension %s among %d"):format(caller, core.describe(dimension), rank))
  end
  return tonumber(dimension > 0 and dimension - 1 or rank + dimension)
end

function core.is_list(value)
  return type(value) == "table" and not core.is_tensor(value)
end

--- Whether a tensor, or the tensors of a class, can hold the value.
function core.is_element(class, value)
  local element = class.element
  if element.bits then
    return core.fits(value, element.bits, element.signed)
  end
  return type(value) == "number"
end

--- Takes over a THTensor* of the class's type, whose elements are another's or none.
function core.wrap(class, pointer)
  return setmetatable({ pointer = ffi.gc(core.check(pointer), TH.THTensor_free) }, class)
end

--- The collector cannot see a new tensor's elements, so it is told how much work they stand for.
function core.declare_size(self)
  local kilobytes = self:nElement() * TH.THDtype_size(self.dtype) / 1024
  if kilobytes >= 1 then
    collectgarbage("step", math.min(kilobytes, 2 ^ 20))
  end
  return self
end

--- Takes over a THTensor* that owns its elements.
function core.adopt(class, pointer)
  return core.declare_size(core.wrap(class, pointer))
end

--- A tensor for a kernel to size.
function core.empty(class, device)
  return core.wrap(class, TH.THTensor_new(class.dtype, device))
end

local SIZES = ffi.new("int64_t[?]", core.MAX_DIMS)

--- Sizes given as separate numbers or as one table, as a rank and a C array for immediate use.
function core.c_sizes(...)
  local sizes, ndim = { ... }, select("#", ...)
  if ndim == 1 and core.is_list(sizes[1]) then
    sizes, ndim = sizes[1], #sizes[1]
  end
  if ndim > core.MAX_DIMS then
    core.raise("a tensor has at most " .. core.MAX_DIMS .. " dimensions, got " .. ndim)
  end
  for axis = 1, ndim do
    if not core.fits(sizes[axis], 64, true) or sizes[axis] < 0 then
      core.raise("a size must be a whole number from 0 up, got " .. core.describe(sizes[axis]))
    end
    SIZES[axis - 1] = sizes[axis]
  end
  return ndim, SIZES
end

--- The host class through which values of a class pass to and from Lua without loss.
function core.widest(class)
  return core.classes[class.element.bits and "Long" or "Double"]
end

function core.allocate(class, device, ndim, sizes)
  return core.adopt(class, TH.THTensor_newWithSize(class.dtype, device, ndim, sizes))
end

--- A row-major copy in any class, on any of its devices.
function core.convert(source, class, device)
  return core.allocate(class, device, source.pointer.ndim, source.pointer.size):copy(source)
end

--- Some of a tensor's elements, from `offset` on, as a tensor that keeps them alive.
function core.view(source, offset, sizes, strides)
  local self = core.wrap(getmetatable(source), TH.THTensor_newView(source.pointer))
  local view = self.pointer
  view.data, view.ndim = ffi.cast(source.data_type, view.data) + offset, #sizes
  for axis, size in ipairs(sizes) do
    view.size[axis - 1], view.stride[axis - 1] = size, strides[axis]
  end
  return self
end

--- A value in a few words, for messages.
function core.describe(value)
  local kind = type(value)
  if kind == "table" then
    local metatable = getmetatable(value)
    return type(metatable) == "table" and rawget(metatable, "type_name") or "a table"
  end
  return (kind == "string" or kind == "function") and "a " .. kind or tostring(value)
end

return core
