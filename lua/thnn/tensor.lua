-- Garbage-collected tensors: one class for each element type on the CPU and on CUDA.
local ffi = require "ffi"
local core = require "thnn.core"
local indexing = require "thnn.indexing"

local TH, check, is_element = core.TH, core.check, core.is_element

-- In the order of THDtype. Integer types have `bits`.
local ELEMENTS = {
  { name = "Byte", ctype = "uint8_t", bits = 8, signed = false },
  { name = "Char", ctype = "int8_t", bits = 8, signed = true },
  { name = "Short", ctype = "int16_t", bits = 16, signed = true },
  { name = "Int", ctype = "int32_t", bits = 32, signed = true },
  { name = "Long", ctype = "int64_t", bits = 64, signed = true },
  { name = "Half", ctype = "THHalf" },
  { name = "Float", ctype = "float" },
  { name = "Double", ctype = "double" },
}

local tensor = {
  classes = {}, -- by column ("Float") and by type name ("torch.FloatTensor")
}
local Tensor = {} -- the methods that all classes share

tensor.isTensor = core.is_tensor

local function expect_tensor(value, what)
  if not tensor.isTensor(value) then
    error(what .. " must be a tensor, got " .. core.describe(value), 3)
  end
end

--- Takes over a THTensor* of the class's type.
function tensor.adopt(class, pointer)
  local self = setmetatable({ pointer = ffi.gc(pointer, TH.THTensor_free) }, class)
  -- The collector cannot see the elements, so it is told how much work they stand for.
  local kilobytes = self:nElement() * TH.THDtype_size(pointer.dtype) / 1024
  if kilobytes >= 1 then
    collectgarbage("step", math.min(kilobytes, 2 ^ 20))
  end
  return self
end

local function device_for(class)
  if not class.cuda_class then
    return core.CPU
  end
  local device = TH.THCuda_getDevice()
  check(device ~= core.CPU)
  return device
end

--- Sizes given as separate numbers or as one table, as a rank and a C array.
local function c_sizes(...)
  local sizes, ndim = { ... }, select("#", ...)
  if ndim == 1 and core.is_list(sizes[1]) then
    sizes, ndim = sizes[1], #sizes[1]
  end
  if ndim > core.MAX_DIMS then
    error("a tensor has at most " .. core.MAX_DIMS .. " dimensions, got " .. ndim, 0)
  end
  local array = ffi.new("int64_t[?]", core.MAX_DIMS)
  for axis = 1, ndim do
    if not core.fits(sizes[axis], 64, true) or sizes[axis] < 0 then
      error("a size must be a whole number from 0 up, got " .. core.describe(sizes[axis]), 0)
    end
    array[axis - 1] = sizes[axis]
  end
  return ndim, array
end

local function allocate(class, device, ndim, sizes)
  return tensor.adopt(class, check(TH.THTensor_newWithSize(class.dtype, device, ndim, sizes)))
end

--- The host class through which values of a class pass to and from Lua without loss.
local function widest(class)
  return tensor.classes[class.element.bits and "Long" or "Double"]
end

local function table_sizes(values)
  local sizes = {}
  while core.is_list(values) and #sizes <= core.MAX_DIMS do
    sizes[#sizes + 1] = #values
    values = values[1]
  end
  return sizes
end

local function from_table(class, values)
  local sizes = table_sizes(values)
  local host = allocate(widest(class), core.CPU, c_sizes(sizes))
  local data, offset, path = host:data(), 0, {}
  local function fail(depth, expected, found)
    local place = depth > 1 and "entry [" .. table.concat(path, "][", 1, depth - 1) .. "]"
    error(("%s: %s must be %s, got %s"):format(class.type_name, place, expected, found), 0)
  end
  local function read(value, depth)
    if depth > #sizes then
      if not is_element(class, value) then
        local expected = class.element.bits and "a whole number that fits " .. class.element.ctype
        fail(depth, expected or "a number", core.describe(value))
      end
      data[offset], offset = value, offset + 1
    elseif not core.is_list(value) or #value ~= sizes[depth] then
      local found = core.is_list(value) and #value or core.describe(value)
      fail(depth, "a table of " .. sizes[depth] .. " entries", found)
    else
      for index = 1, sizes[depth] do
        path[depth] = index
        read(value[index], depth + 1)
      end
    end
  end
  read(values, 1)
  return host:type(class.type_name)
end

local function construct(class, ...)
  local first = ...
  if select("#", ...) == 0 then
    return tensor.adopt(class, check(TH.THTensor_new(class.dtype, device_for(class))))
  elseif tensor.isTensor(first) then
    return allocate(class, device_for(class), first.pointer.ndim, first.pointer.size):copy(first)
  elseif type(first) == "table" and select("#", ...) == 1 then
    return from_table(class, first)
  end
  return allocate(class, device_for(class), c_sizes(...)):zero()
end

--- The THTensor*. It keeps the tensor alive, and kernels accept it in the tensor's place.
function Tensor:cdata()
  return self.pointer
end

function Tensor:dim()
  return self.pointer.ndim
end

function Tensor:nElement()
  return tonumber(TH.THTensor_numel(self.pointer))
end

--- The size of one dimension, counted from 1 like a Lua table; or a table of all the sizes.
function Tensor:size(dimension)
  local sizes = {}
  for axis = 1, self:dim() do
    sizes[axis] = tonumber(self.pointer.size[axis - 1])
  end
  if dimension ~= nil and not sizes[dimension] then
    error(("size: no dimension %s among %d"):format(core.describe(dimension), #sizes), 2)
  end
  return dimension and sizes[dimension] or sizes
end

--- The 0-based ordinal of the tensor's CUDA device, or nil on the CPU.
function Tensor:getDevice()
  return self.cuda_class and self.pointer.device or nil
end

--- The row-major elements of a host tensor, from 0. Valid until it is resized or collected.
function Tensor:data()
  if self.cuda_class or not TH.THTensor_isContiguous(self.pointer) then
    error("data: the tensor must be row-major and on the CPU", 2)
  end
  return ffi.cast(self.data_type, self.pointer.data)
end

--- Leaves the values unspecified, unless the shape is the same.
function Tensor:resize(...)
  check(TH.THTensor_resize(self.pointer, c_sizes(...)))
  return self
end

function Tensor:resizeAs(other)
  expect_tensor(other, "resizeAs: other")
  return self:resize(other:size())
end

--- The same row-major elements in another shape. One size may be -1.
function Tensor:view(...)
  local sizes = type((...)) == "table" and { unpack((...)) } or { ... }
  local known, unknown = 1, nil
  for axis, size in ipairs(sizes) do
    if size == -1 and not unknown then
      unknown = axis
    elseif core.fits(size, 64, true) then
      known = known * tonumber(size)
    end
  end
  if unknown then
    sizes[unknown] = known > 0 and math.floor(self:nElement() / known) or 0
  end
  local ndim, array = c_sizes(sizes)
  local count = known * (unknown and sizes[unknown] or 1)
  if count ~= self:nElement() or not TH.THTensor_isContiguous(self.pointer) then
    local message = "view: cannot see %d row-major elements as [%s]"
    error(message:format(self:nElement(), table.concat(sizes, ", ")), 2)
  end
  local strides, stride = {}, 1
  for axis = ndim, 1, -1 do
    strides[axis], stride = stride, stride * array[axis - 1]
  end
  return core.view(self, 0, sizes, strides)
end

--- Copies a tensor of the same shape, from any type and device.
function Tensor:copy(source)
  expect_tensor(source, "copy: source")
  check(TH.THTensor_copy(self.pointer, source.pointer))
  return self
end

local NO_STRIDES = ffi.new("int64_t[?]", core.MAX_DIMS)

function Tensor:fill(value)
  local class = getmetatable(self)
  if not is_element(class, value) then
    error(("fill: a %s cannot hold %s"):format(class.type_name, core.describe(value)), 2)
  end
  local repeated = allocate(widest(class), core.CPU, 0, NO_STRIDES)
  repeated:data()[0] = value
  local pointer = repeated.pointer
  pointer.ndim = self.pointer.ndim
  ffi.copy(pointer.size, self.pointer.size, ffi.sizeof(NO_STRIDES))
  ffi.copy(pointer.stride, NO_STRIDES, ffi.sizeof(NO_STRIDES))
  return self:copy(repeated)
end

function Tensor:zero()
  return self:fill(0)
end

function Tensor:clone()
  local pointer = self.pointer
  return allocate(getmetatable(self), pointer.device, pointer.ndim, pointer.size):copy(self)
end

--- With no argument, the type's name. Otherwise a copy in that type, or the tensor if it has it.
function Tensor:type(name)
  if name == nil then
    return self.type_name
  end
  local class = tensor.classes[name]
  if not class then
    error("type: there is no tensor type " .. tostring(name), 2)
  end
  if class == getmetatable(self) then
    return self
  end
  local pointer = self.pointer
  local device = class.cuda_class and self:getDevice() or device_for(class)
  return allocate(class, device, pointer.ndim, pointer.size):copy(self)
end

function Tensor:typeAs(other)
  expect_tensor(other, "typeAs: other")
  return self:type(other.type_name)
end

local function on_host(self)
  local class = widest(getmetatable(self))
  return allocate(class, core.CPU, self.pointer.ndim, self.pointer.size):copy(self)
end

--- Nested tables of numbers. A 0-dimensional tensor gives a number.
function Tensor:totable()
  local host = on_host(self)
  local sizes, offset = host:size(), -1
  local function read(depth)
    if depth > #sizes then
      offset = offset + 1
      return core.to_number(ffi.cast(host.data_type, host.pointer.data)[offset])
    end
    local values = {}
    for index = 1, sizes[depth] do
      values[index] = read(depth + 1)
    end
    return values
  end
  return read(1)
end

--- The value of a tensor of one element.
function Tensor:item()
  if self:nElement() ~= 1 then
    error(("item: the tensor has %d elements"):format(self:nElement()), 2)
  end
  return self:view({}):totable()
end

--- self = self + scale * other, computed on the host.
function Tensor:add(scale, other)
  expect_tensor(other, "add: other")
  local class = getmetatable(self)
  if not is_element(widest(class), scale) then
    error(("add: cannot scale a %s by %s"):format(class.type_name, core.describe(scale)), 2)
  end
  local sum = on_host(self)
  local term = allocate(getmetatable(sum), core.CPU, sum.pointer.ndim, sum.pointer.size):copy(other)
  local sums, terms = sum:data(), term:data()
  for offset = 0, sum:nElement() - 1 do
    sums[offset] = sums[offset] + scale * terms[offset]
  end
  term:resize(0) -- a use after the loop, without which it could be collected under `terms`
  return self:copy(sum)
end

local function format(values)
  if type(values) ~= "table" then
    return type(values) == "number" and ("%.6g"):format(values) or tostring(values)
  end
  local parts = {}
  for index, value in ipairs(values) do
    parts[index] = format(value)
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

local function to_string(self)
  local shape = ("%s of size [%s]"):format(self.type_name, table.concat(self:size(), ", "))
  local count = self:nElement()
  return (count > 0 and count <= 100) and shape .. " " .. format(self:totable()) or shape
end

local function define_class(column, dtype, element)
  local class = {
    type_name = "torch." .. column .. "Tensor",
    dtype = dtype,
    element = element,
    cuda_class = column:sub(1, 4) == "Cuda",
    data_type = ffi.typeof(element.ctype .. "*"),
    __tostring = to_string,
    __index = indexing.read,
    __newindex = indexing.write,
  }
  setmetatable(class, { __index = Tensor })
  function class.new(...)
    return construct(class, ...)
  end
  core.is_tensor_class[class] = true
  tensor.classes[column], tensor.classes[class.type_name] = class, class
  tensor[column .. "Tensor"] = class.new
  Tensor[column:sub(1, 1):lower() .. column:sub(2)] = function(self)
    return self:type(class.type_name)
  end
end

for index, element in ipairs(ELEMENTS) do
  define_class(element.name, index - 1, element)
  define_class(element.name == "Float" and "Cuda" or "Cuda" .. element.name, index - 1, element)
end

return tensor
