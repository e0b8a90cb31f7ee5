-- The tensor methods that see the same memory in another shape. Dimensions count from 1.
local ffi = require "ffi"
local core = require "thnn.core"
local operations = require "thnn.operations"

local TH, axis_of, c_sizes = core.TH, core.axis_of, core.c_sizes

local Tensor = {}

local function derive(self, name, ...)
  local pointer = operations.libraries.THMath["THTensor_new" .. name](self.pointer, ...)
  return core.wrap(getmetatable(self), pointer)
end

local VIEW_SIZE = ffi.new("THLongStorage")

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
  VIEW_SIZE.size, VIEW_SIZE.data = c_sizes(sizes)
  local view = operations.libraries.THMath.THTensor_newViewed(self.pointer, VIEW_SIZE)
  if core.take_error() or not TH.THTensor_isContiguous(self.pointer) then
    TH.THTensor_free(view)
    local message = "view: cannot see %d row-major elements as [%s]"
    core.raise(message:format(self:nElement(), table.concat(sizes, ", ")))
  end
  return core.wrap(getmetatable(self), view)
end

function Tensor:viewAs(other)
  core.expect_tensor(other, "viewAs: other")
  return self:view(other:size())
end

--- A copy in another shape.
function Tensor:reshape(...)
  return self:clone():view(...)
end

function Tensor:isContiguous()
  return TH.THTensor_isContiguous(self.pointer)
end

--- The tensor itself if it is row-major, and else a copy.
function Tensor:contiguous()
  return self:isContiguous() and self or self:clone()
end

function Tensor:isSameSizeAs(other)
  core.expect_tensor(other, "isSameSizeAs: other")
  local first, second = self.pointer, other.pointer
  local alike = first.ndim == second.ndim
  for axis = 0, first.ndim - 1 do
    alike = alike and first.size[axis] == second.size[axis]
  end
  return alike
end

--- Makes this a view of all of `other`, for everyone who holds it.
function Tensor:set(other)
  if getmetatable(other) ~= getmetatable(self) then
    core.raise(("set: other must be a %s, got %s"):format(self.type_name, core.describe(other)))
  end
  self.pointer = core.wrap(getmetatable(self), TH.THTensor_newView(other.pointer)).pointer
  return self
end

local function narrow(self, caller, dimension, first, length)
  local axis = axis_of(dimension, self:dim(), caller)
  local size = self:size(axis + 1)
  local is_whole = core.fits(first, 64, true) and core.fits(length, 64, true)
  if not is_whole or first < 1 or length < 0 or length > size - first + 1 then
    local message = "%s: cannot take %s from position %s of dimension %d, which runs from 1 to %d"
    core.raise(message:format(caller, core.describe(length), core.describe(first), axis + 1, size))
  end
  return derive(self, "Narrowed", axis, first - 1, length, 1), axis
end

function Tensor:narrow(dimension, first, length)
  return (narrow(self, "narrow", dimension, first, length))
end

function Tensor:select(dimension, position)
  local slice, axis = narrow(self, "select", dimension, position, 1)
  return derive(slice, "Squeezed", axis)
end

function Tensor:transpose(first, second)
  local rank = self:dim()
  first, second = axis_of(first, rank, "transpose"), axis_of(second, rank, "transpose")
  return derive(self, "Transposed", first, second)
end

function Tensor:t()
  return derive(self, "MatrixTransposed")
end

--- Without one dimension of size 1, or without all. As in Torch7, one dimension always stays.
function Tensor:squeeze(dimension)
  local view = dimension and derive(self, "Squeezed", axis_of(dimension, self:dim(), "squeeze"))
  view = view or derive(self, "SqueezedAll")
  return view:dim() == 0 and view:view(1) or view
end

--- Repeats dimensions of size 1.
function Tensor:expand(...)
  VIEW_SIZE.size, VIEW_SIZE.data = c_sizes(...)
  return derive(self, "Expanded", VIEW_SIZE)
end

function Tensor:expandAs(other)
  core.expect_tensor(other, "expandAs: other")
  return self:expand(other:size())
end

return Tensor
