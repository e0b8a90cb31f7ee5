-- x[key] and x[key] = value, by Torch7's rules. See docs/lua.md.
local bit = require "bit"
local ffi = require "ffi"
local core = require "thnn.core"

local TH, READ_ONLY = core.TH, core.TH.TH_READ_ONLY

local indexing = {}

local function fail(message, ...)
  core.raise("index: " .. message:format(...))
end

--- The 0-based place of a position that counts from 1, or from -1 at the end.
local function place_of(position, size, dimension)
  if not core.fits(position, 64, true) then
    fail("a position must be a whole number, got %s", core.describe(position))
  end
  position = tonumber(position)
  if position == 0 or math.abs(position) > size then
    fail("%.17g is outside dimension %d, which runs from 1 to %d", position, dimension, size)
  end
  return position > 0 and position - 1 or size + position
end

--- Unlike #list, this notices a nil among the entries.
local function length_of(list)
  local length = 0
  for _ in pairs(list) do
    length = length + 1
    if list[length] == nil then
      fail("a table must be a list, with no nil and no named field")
    end
  end
  return length
end

--- The first place and the length of {}, {position} or {first, last}.
local function span_of(range, size, dimension)
  local bounds = length_of(range)
  if bounds == 0 then
    return 0, size
  elseif bounds > 2 then
    fail("a range has at most 2 entries, got %d", bounds)
  end
  local first, last = place_of(range[1], size, dimension), place_of(range[bounds], size, dimension)
  if last < first then
    fail("the range from %d to %d of dimension %d runs backwards", first + 1, last + 1, dimension)
  end
  return first, last - first + 1
end

--- What a key names: its offset in elements and, unless it is one element, its sizes and strides.
local function locate(self, key)
  local pointer, listed = self.pointer, core.is_list(key)
  local named = listed and length_of(key) or 1
  if named > pointer.ndim then
    fail("the key names %d dimensions, but the tensor has %d", named, pointer.ndim)
  end
  local offset, sizes, strides = 0, nil, nil
  for dimension = 1, pointer.ndim do
    local size = tonumber(pointer.size[dimension - 1])
    local stride = tonumber(pointer.stride[dimension - 1])
    local part, first, length = key, 0, size
    if listed then
      part = key[dimension]
    end
    if dimension <= named and core.is_list(part) then
      first, length = span_of(part, size, dimension)
    elseif dimension <= named then
      first, length = place_of(part, size, dimension), nil
    end
    offset = offset + first * stride
    if length then
      sizes, strides = sizes or {}, strides or {}
      sizes[#sizes + 1], strides[#strides + 1] = length, stride
    end
  end
  return offset, sizes, strides
end

local function read_element(self, offset)
  if not self.cuda_class then
    return self.element.from_c(ffi.cast(self.data_type, self.pointer.data)[offset])
  end
  return core.view(self, offset, {}, {}):item()
end

local function write_element(self, offset, value)
  if not self.cuda_class and bit.band(self.pointer.flags, READ_ONLY) == 0 then
    ffi.cast(self.data_type, self.pointer.data)[offset] = self.element.to_c(value)
  else
    core.view(self, offset, {}, {}):fill(value)
  end
end

--- The tensor as libTHMath can take it, and the mask in its shape and on its device.
local function open_masked(self, mask)
  if mask.element.name ~= "Byte" then
    fail("a tensor used as a key must be a mask of bytes, got a %s", mask.type_name)
  elseif mask:nElement() ~= self:nElement() then
    fail("the mask has %d elements, but the tensor has %d", mask:nElement(), self:nElement())
  end
  local flags = TH.THTensor_isContiguous(mask.pointer) and mask:byte() or mask:clone():byte()
  local largest = flags:nElement() > 0 and flags.operations.maxAll(flags.pointer) or 0
  if largest > 1 then
    fail("a mask holds only 0 and 1, got %d", largest)
  end
  local subject = self.operations.maskedSelect and self or self:type(self.host_class.type_name)
  subject = subject:dim() == 0 and subject:view(1) or subject
  flags = flags:view(subject:size())
  if subject.cuda_class then
    flags = core.convert(flags, subject.siblings.Byte, subject.pointer.device)
  end
  return subject, flags
end

local function read_masked(self, mask)
  local subject, flags = open_masked(self, mask)
  local values = core.empty(getmetatable(subject), subject.pointer.device)
  subject.operations.maskedSelect(values.pointer, subject.pointer, flags.pointer)
  return core.convert(values, getmetatable(self), self.pointer.device)
end

local function expect_count(source, count)
  if source:nElement() ~= count then
    fail("the key names %d elements, but the value has %d", count, source:nElement())
  end
end

local function write_masked(self, mask, value)
  local subject, flags = open_masked(self, mask)
  local pointer, operations = subject.pointer, subject.operations
  if core.is_tensor(value) then
    local points = core.empty(subject.siblings.Long, pointer.device)
    flags.operations.nonzero(points.pointer, flags.pointer)
    expect_count(value, points:size(1))
    local index = core.view(points, 0, { pointer.ndim, points:size(1) }, { 1, pointer.ndim })
    local values = core.convert(value, getmetatable(subject), pointer.device):view(-1)
    operations.pointCopy(pointer, 0, index.pointer, values.pointer)
  else
    operations.maskedFill(pointer, pointer, flags.pointer, self.element.to_c(value))
  end
  if subject.cuda_class ~= self.cuda_class then
    self:copy(subject:view(self:size()))
  end
end

--- The __index of every tensor. A string names a method or a member of the class.
function indexing.read(self, key)
  if type(key) == "string" then
    return getmetatable(self)[key]
  elseif core.is_tensor(key) then
    return read_masked(self, key)
  end
  local offset, sizes, strides = locate(self, key)
  return sizes and core.view(self, offset, sizes, strides) or read_element(self, offset)
end

--- The __newindex of every tensor. Only a string sets a field.
function indexing.write(self, key, value)
  if type(key) == "string" then
    return rawset(self, key, value)
  end
  local copies = core.is_tensor(value)
  if not (copies or core.is_element(self, value)) then
    fail("a %s cannot hold %s", self.type_name, core.describe(value))
  elseif core.is_tensor(key) then
    return write_masked(self, key, value)
  end
  local offset, sizes, strides = locate(self, key)
  if copies then
    local part = core.view(self, offset, sizes or {}, strides or {})
    expect_count(value, part:nElement())
    part:copy(value:clone():view(part:size()))
  elseif sizes then
    core.view(self, offset, sizes, strides):fill(value)
  else
    write_element(self, offset, value)
  end
end

return indexing
