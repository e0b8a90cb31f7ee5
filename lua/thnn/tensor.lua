-- Garbage-collected tensors: one class for each element type on the CPU and on CUDA.
local ffi = require "ffi"
local core = require "thnn.core"
local indexing = require "thnn.indexing"
local operations = require "thnn.operations"

local TH, check, is_element = core.TH, core.check, core.is_element
local allocate, convert, c_sizes = core.allocate, core.convert, core.c_sizes
local expect_tensor, widest = core.expect_tensor, core.widest

local tensor = { classes = core.classes }
local Tensor = {} -- the methods that all classes share
for _, methods in ipairs({ (require "thnn.views"), (require "thnn.arithmetic") }) do
  for name, method in pairs(methods) do
    Tensor[name] = method
  end
end

tensor.isTensor = core.is_tensor

local function device_for(class)
  if not class.cuda_class then
    return core.CPU
  end
  local device = TH.THCuda_getDevice()
  check(device ~= core.CPU)
  return device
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
    core.raise(("%s: %s must be %s, got %s"):format(class.type_name, place, expected, found))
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
    return core.empty(class, device_for(class))
  elseif tensor.isTensor(first) then
    return convert(first, class, device_for(class))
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

Tensor.nDimension, Tensor.numel = Tensor.dim, Tensor.nElement

--- The size of one dimension, counted from 1 like a Lua table; or a table of all the sizes.
function Tensor:size(dimension)
  local sizes = {}
  for axis = 1, self:dim() do
    sizes[axis] = tonumber(self.pointer.size[axis - 1])
  end
  if dimension ~= nil and not sizes[dimension] then
    core.raise(("size: no dimension %s among %d"):format(core.describe(dimension), #sizes))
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
    core.raise("data: the tensor must be row-major and on the CPU")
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

--- Copies a tensor of the same shape, from any type and device.
function Tensor:copy(source)
  expect_tensor(source, "copy: source")
  check(TH.THTensor_copy(self.pointer, source.pointer))
  return self
end

function Tensor:fill(value)
  local class = getmetatable(self)
  if not is_element(class, value) then
    core.raise(("fill: a %s cannot hold %s"):format(class.type_name, core.describe(value)))
  end
  local pointer, fill = self.pointer, class.operations.fill
  if not fill then
    return self:copy(allocate(class.host_class, core.CPU, pointer.ndim, pointer.size):fill(value))
  end
  fill(pointer, class.element.to_c(value))
  return self
end

function Tensor:zero()
  return self:fill(0)
end

function Tensor:clone()
  return convert(self, getmetatable(self), self.pointer.device)
end

--- With no argument, the type's name. Otherwise a copy in that type, or the tensor if it has it.
function Tensor:type(name)
  if name == nil then
    return self.type_name
  end
  local class = tensor.classes[name]
  if not class then
    core.raise("type: there is no tensor type " .. tostring(name))
  end
  if class == getmetatable(self) then
    return self
  end
  return convert(self, class, class.cuda_class and self:getDevice() or device_for(class))
end

function Tensor:typeAs(other)
  expect_tensor(other, "typeAs: other")
  return self:type(other.type_name)
end

--- Nested tables of numbers. A 0-dimensional tensor gives a number.
function Tensor:totable()
  local host = convert(self, widest(getmetatable(self)), core.CPU)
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
    core.raise(("item: the tensor has %d elements"):format(self:nElement()))
  end
  return core.view(self, 0, {}, {}):totable()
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

local function define_class(column, element, siblings, host_class)
  local class = {
    type_name = "torch." .. column .. "Tensor",
    dtype = element.dtype,
    element = element,
    cuda_class = host_class ~= nil,
    siblings = siblings, -- the classes of its backend, by element name
    operations = operations.of(column, host_class ~= nil),
    data_type = ffi.typeof(element.ctype .. "*"),
    __tostring = to_string,
    __index = indexing.read,
    __newindex = indexing.write,
  }
  for _, operator in ipairs({ "__add", "__sub", "__mul", "__div", "__unm" }) do
    class[operator] = Tensor[operator] -- metamethods are not inherited
  end
  class.host_class = host_class or class
  setmetatable(class, { __index = Tensor })
  function class.new(...)
    return construct(class, ...)
  end
  core.is_tensor_class[class], siblings[element.name] = true, class
  tensor.classes[column], tensor.classes[class.type_name] = class, class
  tensor[column .. "Tensor"] = class.new
  Tensor[column:gsub("^%u+", string.lower)] = function(self)
    return self:type(class.type_name)
  end
  return class
end

--- How a number becomes an element in C, and back. libTH converts the types that are structs.
local function conversions(class)
  if not class.element.packed then
    return core.unchanged, core.to_number
  end
  local number, cell = tensor.DoubleTensor({ 0 }), class.new({ 0 })
  return function(value)
    number:data()[0] = value
    return ffi.new(class.element.ctype, cell:copy(number):data()[0])
  end, function(element)
    cell:data()[0] = element
    return number:copy(cell):data()[0]
  end
end

local on_cpu, on_cuda = {}, {}
for dtype = 0, TH.TH_DTYPE_COUNT - 1 do
  local info = TH.THDtype_info(dtype)
  local kind = string.char(info.kind)
  local element = {
    dtype = dtype,
    name = ffi.string(info.column),
    ctype = ffi.string(info.c_type),
    bits = kind ~= "f" and 8 * info.size or nil, -- of an integer type
    signed = kind ~= "u",
  }
  element.packed = tonumber(ffi.new(element.ctype)) == nil -- in a struct, as half is
  local host_class = define_class(element.name, element, on_cpu)
  define_class(ffi.string(info.cuda_column), element, on_cuda, host_class)
end
for _, class in pairs(on_cpu) do
  class.element.to_c, class.element.from_c = conversions(class)
end

return tensor
