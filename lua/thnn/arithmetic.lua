-- The tensor methods that libTHMath computes, with Torch7's names. See docs/lua.md.
local core = require "thnn.core"

local is_tensor = core.is_tensor

local Tensor = {}

--- The arguments, with a pointer for each tensor. LuaJIT compiles this, but not `unpack`.
local function in_c(value, ...)
  value = is_tensor(value) and value.pointer or value
  if select("#", ...) == 0 then
    return value
  end
  return value, in_c(...)
end

local function run_on_host(self, name, written, ...)
  local operation, given, copies = self.host_class.operations[name], { ... }, { ... }
  if not operation then
    core.raise(("%s: a %s has no such operation"):format(name, self.type_name))
  end
  for place, value in pairs(given) do
    copies[place] = is_tensor(value) and value:type(value.host_class.type_name) or value
  end
  local result = operation(in_c(unpack(copies, 1, select("#", ...))))
  for place = 1, written do
    given[place]:resizeAs(copies[place]):copy(copies[place])
  end
  return result
end

--- Calls an operation of the tensor's class, which writes its first `written` arguments.
-- Where a device has no library of operations, the call is made on copies on the host.
local function run(self, name, written, ...)
  local operation = self.operations[name]
  if operation then
    return operation(in_c(...))
  end
  return run_on_host(self, name, written, ...)
end

--- Calls one that makes new tensors, which have the element types in `elements`.
local function make(self, name, elements, ...)
  local arguments = {}
  for place, element in ipairs(elements) do
    arguments[place] = core.empty(self.siblings[element], self.pointer.device)
  end
  for place = 1, select("#", ...) do
    arguments[#elements + place] = select(place, ...)
  end
  run(self, name, #elements, unpack(arguments))
  for place = 1, #elements do
    core.declare_size(arguments[place])
  end
  return unpack(arguments, 1, #elements)
end

local function number(class, value, caller)
  if not core.is_element(class, value) then
    core.raise(("%s: a %s cannot take %s"):format(caller, class.type_name, core.describe(value)))
  end
  return value
end

--- A number as an element of the tensor, in C.
local function element(self, value, caller)
  return self.element.to_c(number(self, value, caller))
end

--- A number that the tensor's elements are multiplied by.
local function factor(self, value, caller)
  if not core.is_element(core.widest(getmetatable(self)), value) then
    core.raise(("%s: cannot scale a %s by %s"):format(caller, self.type_name, core.describe(value)))
  end
  return value
end

--- As in Torch7, nothing is broadcast: an operand has as many elements, in any shape.
local function operand(self, other, caller)
  if is_tensor(other) and self:isSameSizeAs(other) then
    return other
  end
  core.expect_tensor(other, caller .. ": other")
  if other:nElement() ~= self:nElement() then
    local message = "%s: the tensor has %d elements, but other has %d"
    core.raise(message:format(caller, self:nElement(), other:nElement()))
  end
  return other:contiguous():viewAs(self)
end

--- So that a form of Torch7's with more arguments does not get another's meaning.
local function expect_no_more(caller, extra)
  if extra ~= nil then
    core.raise(("%s: too many arguments, from %s on"):format(caller, core.describe(extra)))
  end
end

-- In place

local function add(self, sign, caller, scale, other, extra)
  if other == nil and not is_tensor(scale) then
    run(self, sign > 0 and "addValue" or "subValue", 1, self, self, element(self, scale, caller), 1)
    return self
  elseif other == nil then
    scale, other = 1, scale
  end
  expect_no_more(caller, extra)
  scale, other = factor(self, scale, caller), operand(self, other, caller)
  local name, pointer = sign > 0 and "add" or "sub", self.pointer
  local operation = getmetatable(other) == getmetatable(self) and self.operations[name]
  if operation and other.pointer.device == pointer.device then
    operation(pointer, pointer, other.pointer, scale)
    return self
  end
  local wide = core.widest(getmetatable(self))
  local sum = core.convert(self, wide, core.CPU)
  run(sum, name, 1, sum, sum, core.convert(other, wide, core.CPU), scale)
  return self:copy(sum)
end

--- Adds a number, a tensor, or `scale` times a tensor. Unlike types or devices meet on the host.
function Tensor:add(scale, other, extra)
  return add(self, 1, "add", scale, other, extra)
end

function Tensor:csub(scale, other, extra)
  return add(self, -1, "csub", scale, other, extra)
end

for method, name in pairs({ mul = "mulValue", div = "divValue", pow = "powValue" }) do
  Tensor[method] = function(self, value, extra)
    expect_no_more(method, extra)
    run(self, name, 1, self, self, element(self, value, method))
    return self
  end
end

for method, name in pairs({ cmul = "mul", cdiv = "div" }) do
  Tensor[method] = function(self, other, extra)
    expect_no_more(method, extra)
    run(self, name, 1, self, self, operand(self, other, method))
    return self
  end
end

for _, name in ipairs({ "addcmul", "addcdiv" }) do
  Tensor[name] = function(self, scale, first, second, extra)
    if second == nil then
      scale, first, second = 1, scale, first
    end
    expect_no_more(name, extra)
    first, second = operand(self, first, name), operand(self, second, name)
    run(self, name, 1, self, self, first, second, factor(self, scale, name))
    return self
  end
end

for name in ("abs neg sign sqrt exp log tanh sigmoid floor ceil"):gmatch("%S+") do
  Tensor[name] = function(self, extra)
    expect_no_more(name, extra)
    run(self, name, 1, self, self)
    return self
  end
end

function Tensor:clamp(low, high)
  run(self, "clamp", 1, self, self, element(self, low, "clamp"), element(self, high, "clamp"))
  return self
end

local function real(value, default, caller)
  return number(core.classes.Double, value == nil and default or value, caller)
end

for _, name in ipairs({ "uniform", "normal" }) do
  Tensor[name] = function(self, first, second)
    run(self, name, 1, self, real(first, 0, name), real(second, 1, name), nil)
    return self
  end
end

function Tensor:bernoulli(p)
  run(self, "bernoulliFill", 1, self, real(p, 0.5, "bernoulli"), nil)
  return self
end

-- New tensors and numbers

for _, name in ipairs({ "eq", "ne", "lt", "le", "gt", "ge" }) do
  Tensor[name] = function(self, other, extra)
    expect_no_more(name, extra)
    if is_tensor(other) then
      return make(self, name, { "Byte" }, self, operand(self, other, name))
    end
    return make(self, name .. "Value", { "Byte" }, self, element(self, other, name))
  end
end

-- A reduction gives a number for all elements, or runs along a dimension, which keeps a size of 1.
for _, name in ipairs({ "sum", "mean" }) do
  Tensor[name] = function(self, dimension)
    if dimension == nil then
      return core.to_number(run(self, name .. "All", 0, self))
    end
    local axis = core.axis_of(dimension, self:dim(), name)
    return make(self, name, { self.element.bits and "Long" or self.element.name }, self, axis, true)
  end
end

for method, name in pairs({ var = "var", std = "stdev" }) do
  Tensor[method] = function(self, dimension, biased)
    if dimension == nil then
      return run(self, name .. "All", 0, self, not biased)
    end
    local axis = core.axis_of(dimension, self:dim(), method)
    return make(self, name, { self.element.name }, self, axis, true, not biased)
  end
end

function Tensor:norm(p, dimension)
  if dimension == nil then
    return run(self, "normAll", 0, self, real(p, 2, "norm"))
  end
  local axis = core.axis_of(dimension, self:dim(), "norm")
  return make(self, "norm", { self.element.name }, self, real(p, 2, "norm"), axis, true)
end

for _, name in ipairs({ "max", "min" }) do
  Tensor[name] = function(self, dimension)
    if dimension == nil then
      return self.element.from_c(run(self, name .. "All", 0, self))
    end
    local axis = core.axis_of(dimension, self:dim(), name)
    return make(self, name, { self.element.name, "Long" }, self, axis, true)
  end
end

--- The sorted values and their indices. Both arguments may be left out.
function Tensor:sort(dimension, descending)
  if type(dimension) == "boolean" then
    dimension, descending = nil, dimension
  end
  local axis = core.axis_of(dimension or -1, self:dim(), "sort")
  return make(self, "sort", { self.element.name, "Long" }, self, axis, descending == true)
end

function Tensor:dot(other)
  other = operand(self, other, "dot"):contiguous():view(-1)
  return core.to_number(run(self, "dot", 0, self:contiguous():view(-1), other))
end

function Tensor:equal(other)
  core.expect_tensor(other, "equal: other")
  return run(self, "equal", 0, self, other)
end

--- The slices along a dimension that a vector of indices names. They count from 0.
function Tensor:index(dimension, indices)
  local axis = core.axis_of(dimension, self:dim(), "index")
  if not (is_tensor(indices) and indices.element.bits) then
    core.raise("index: indices must be a tensor of integers, got " .. core.describe(indices))
  end
  indices = core.convert(indices, self.siblings.Long, self.pointer.device)
  return make(self, "indexSelect", { self.element.name }, self, axis, indices)
end

-- Operators. As in Torch7, the product of two tensors is that of matrices and vectors.

function Tensor.__add(left, right)
  return is_tensor(left) and left:clone():add(right) or right:clone():add(left)
end

function Tensor.__sub(left, right)
  return is_tensor(left) and left:clone():csub(right) or right:clone():neg():add(left)
end

function Tensor.__mul(left, right)
  if not (is_tensor(left) and is_tensor(right)) then
    return is_tensor(left) and left:clone():mul(right) or right:clone():mul(left)
  elseif left:dim() == 1 and right:dim() == 1 then
    return left:dot(right)
  end
  return make(left, "matmul", { left.element.name }, left, right)
end

function Tensor.__div(left, right)
  core.expect_tensor(left, "div: the dividend")
  return left:clone():div(right)
end

function Tensor:__unm()
  return self:clone():neg()
end

return Tensor
