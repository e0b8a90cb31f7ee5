-- Moves and copies tensors so that those which overlap in memory still do.
local ffi = require "ffi"
local core = require "thnn.core"
local vectors = require "thnn.nn.vectors"

local sharing = {}

local function address(tensor)
  return tonumber(ffi.cast("uintptr_t", tensor.pointer.data))
end

local function element_size(tensor)
  return core.TH.THDtype_size(tensor.dtype)
end

--- A size of 1 leaves its stride free, so that counts as 0.
local function strides_of(tensor)
  local strides = {}
  for axis, size in ipairs(tensor:size()) do
    strides[axis] = size > 1 and tonumber(tensor.pointer.stride[axis - 1]) or 0
  end
  return strides
end

--- For each tensor, the run of bytes that it and all that overlap it lie in, which lists them.
local function blocks_of(tensors)
  local spans, blocks, block = {}, {}, nil
  for _, tensor in ipairs(tensors) do
    local first, length = address(tensor), math.min(tensor:nElement(), 1)
    for axis, stride in ipairs(length > 0 and strides_of(tensor) or {}) do
      length = length + (tensor:size(axis) - 1) * stride
    end
    spans[#spans + 1] = { tensor, first = first, stop = first + length * element_size(tensor) }
  end
  table.sort(spans, function(left, right)
    return left.first < right.first
  end)
  for _, span in ipairs(spans) do
    if not block or span.first >= block.stop then
      block = { first = span.first, stop = span.stop }
    end
    block.stop, block[#block + 1], blocks[span[1]] = math.max(block.stop, span.stop), span[1], block
  end
  return blocks
end

--- Where each tensor starts when their blocks are put end to end, and the length of it all.
local function lay_out(tensors)
  local blocks, places, length = blocks_of(tensors), {}, 0
  for index, tensor in ipairs(tensors) do
    local block, size = blocks[tensor], element_size(tensor)
    if not block.place then
      block.place, length = length, length + (block.stop - block.first) / size
    end
    places[index] = block.place + (address(tensor) - block.first) / size
  end
  return places, length
end

--- A new vector of a class, and a copy of each tensor in it.
local function gather(tensors, class)
  local places, length = lay_out(tensors)
  local device = class.cuda_class and tensors[1]:getDevice() or class.new().pointer.device
  local flat, views = core.allocate(class, device, core.c_sizes(length)):zero(), {}
  for index, tensor in ipairs(tensors) do
    views[index] = core.view(flat, places[index], tensor:size(), strides_of(tensor)):copy(tensor)
  end
  return flat, views
end

--- Copies of the tensors that overlap others, by the original: in a class, or else in their own.
function sharing.copies(tensors, class)
  local blocks, copies = blocks_of(tensors), {}
  for _, tensor in ipairs(tensors) do
    local block, own = blocks[tensor], getmetatable(tensor)
    if #block > 1 and not copies[tensor] and class ~= own then
      for index, view in ipairs(select(2, gather(block, class or own))) do
        copies[block[index]] = view
      end
    end
  end
  return copies
end

--- The vector that the tensors already make up, if an earlier call has put them in one.
local function earlier_vector(tensors)
  local places, length = lay_out(tensors)
  local first = tensors[1]
  for index, tensor in ipairs(tensors) do
    local place = (address(tensor) - address(first)) / element_size(first)
    if tensor.pointer.storage ~= first.pointer.storage or place ~= places[index] - places[1] then
      return nil
    end
  end
  return core.view(first, -places[1], { length }, { 1 })
end

local function outline(tensors)
  local places, words = lay_out(tensors), {}
  for index, tensor in ipairs(tensors) do
    local sizes, strides = table.concat(tensor:size(), " "), table.concat(strides_of(tensor), " ")
    words[index] = ("%d: %s: %s"):format(places[index], sizes, strides)
  end
  return words
end

--- One vector for the parameters and one for their gradients, of which each becomes a view.
function sharing.flatten(parameters, gradients)
  local model, wanted, found = parameters[1], outline(parameters), outline(gradients)
  for index, parameter in ipairs(parameters) do
    for _, tensor in ipairs({ parameter, gradients[index] }) do
      if tensor.type_name ~= model.type_name or tensor:getDevice() ~= model:getDevice() then
        core.raise(("getParameters: parameter %d differs in type or device"):format(index))
      end
    end
    if wanted[index] ~= found[index] then
      local message = "getParameters: parameter %d and its gradient must be shared and shaped alike"
      core.raise(message:format(index))
    end
  end
  local flats, moves = {}, {}
  for side, tensors in ipairs({ parameters, gradients }) do
    flats[side] = earlier_vector(tensors)
    if not flats[side] then
      local flat, views = gather(tensors, getmetatable(model))
      flats[side] = flat
      for index, view in ipairs(views) do
        moves[tensors[index]] = view
      end
    end
  end
  for tensor, view in pairs(moves) do
    tensor:set(view)
  end
  if next(moves) then
    vectors.retire()
  end
  return flats[1], flats[2]
end

return sharing
