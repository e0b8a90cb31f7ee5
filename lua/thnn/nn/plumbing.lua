-- Modules that need no kernel of their own.
local core = require "thnn.core"
local nn = require "thnn.nn.module"
local values = require "thnn.nn.values"

--- Defines a module from functions that give its output, and its input's gradient.
local function define(name, signature, forward, backward)
  local class = nn.class(name, nn.Module, signature)
  function class:updateOutput(input)
    self.output = forward(self, input)
    return self.output
  end
  function class:updateGradInput(input, gradOutput)
    self.gradInput = backward(self, input, gradOutput)
    return self.gradInput
  end
  return class
end

define("Identity", "", function(_, input)
  return input
end, function(_, _, gradOutput)
  return gradOutput
end)

-- Tables

define("CAddTable", "", function(self, input)
  return values.sum(self, self.output, values.list(self, "input", input))
end, function(self, input, gradOutput)
  local gradients = {}
  for index, term in ipairs(values.list(self, "input", input)) do
    gradients[index] = values.incoming(self, gradOutput):viewAs(term)
  end
  return gradients
end)

--- With `nInputDims`, an input that has one more dimension is a batch.
local function joined_dimension(self, input)
  local rank = values.single(self, "each part", values.list(self, "input", input)[1]):dim()
  local is_batch = self.dimension > 0 and rank - 1 == self.nInputDims
  return self.dimension + (is_batch and 1 or 0)
end

define("JoinTable", "dimension nInputDims=nil", function(self, input)
  return values.join(self, self.output, input, joined_dimension(self, input))
end, function(self, input, gradOutput)
  return values.split(values.incoming(self, gradOutput), input, joined_dimension(self, input))
end)

local function selected(self, input)
  local length = #values.list(self, "input", input)
  local index = self.index < 0 and length + self.index + 1 or self.index
  if input[index] == nil then
    core.raise(("nn.SelectTable: no entry %s among %d"):format(self.index, length))
  end
  return index
end

define("SelectTable", "index", function(self, input)
  return input[selected(self, input)]
end, function(self, input, gradOutput)
  self.zeros = values.zeros(self, self.zeros, input)
  local gradients = { unpack(self.zeros) }
  gradients[selected(self, input)] = gradOutput
  return gradients
end)

-- Shapes

--- Defines a module that gives its input the sizes that a function finds for it.
local function reshaping(name, sizes_for)
  local class = define(name, nil, function(self, input)
    return values.single(self, "input", input):contiguous():view(sizes_for(self, input))
  end, function(self, input, gradOutput)
    return values.single(self, "gradOutput", gradOutput):contiguous():viewAs(input)
  end)
  function class:init(...)
    local given = { ... }
    if type(given[#given]) == "boolean" then
      self.batchMode = table.remove(given)
    end
    self.sizes = core.is_list(given[1]) and { unpack(given[1]) } or given
    self.count, self.isOpen = 1, false
    for _, size in ipairs(self.sizes) do
      if not core.fits(size, 64, true) or size < (self.isOpen and 0 or -1) then
        local message = "nn.%s: sizes must be whole numbers from 0 up, or one -1, got %s"
        core.raise(message:format(name, core.describe(size)))
      end
      self.count, self.isOpen = self.count * math.abs(tonumber(size)), self.isOpen or size == -1
    end
  end
  function class:settings()
    return table.concat(self.sizes, ", ")
  end
  return class
end

--- An input with a multiple of the elements that the sizes ask for is a batch.
local View = reshaping("View", function(self, input)
  local sizes, batch = input:size(), 1
  local leading = math.max(#sizes - (self.numInputDims or #sizes), 0)
  for dimension = 1, leading do
    batch = batch * sizes[dimension]
  end
  local multiple = self.count > 0 and input:nElement() / batch / self.count or 1
  if multiple % 1 ~= 0 then
    local message = "%s: an input of size [%s] does not divide into samples"
    core.raise(message:format(tostring(self), table.concat(sizes, ", ")))
  end
  batch = batch * (self.isOpen and 1 or multiple)
  return batch == 1 and leading == 0 and self.sizes or { batch, unpack(self.sizes) }
end)

--- The rank of a sample, which settles a batch of one, or a size of -1.
function View:setNumInputDims(count)
  self.numInputDims = count
  return self
end

--- The first dimension is a batch, unless a last argument or the number of elements says not.
reshaping("Reshape", function(self, input)
  local is_batch = self.batchMode
  if is_batch == nil then
    is_batch = input:nElement() ~= self.count or input:size(1) == 1
  end
  return is_batch and { input:size(1), unpack(self.sizes) } or self.sizes
end)

-- Noise

--- What the last forward call multiplied by, times a tensor, in the field's own buffer.
local function scaled(self, tensor, field)
  if self.factor == 1 then
    return tensor
  end
  self[field] = values.buffer(self[field], tensor):copy(tensor)
  return self.factor and self[field]:mul(self.factor) or self[field]:cmul(self.noise)
end

--- Zeroes each element with probability p in training, and scales the rest to make up for it.
-- With `v1`, evaluation does the scaling instead.
local signature = "p=0.5 v1=false inplace=false stochasticInference=false"
local Dropout = define("Dropout", signature, function(self, input)
  values.single(self, "input", input)
  local keep = 1 - self.p
  self.factor = self.v1 and keep or 1
  if self.p > 0 and (self.train or self.stochasticInference) then
    self.noise = values.buffer(self.noise, input):bernoulli(keep):mul(self.v1 and 1 or 1 / keep)
    self.factor = nil
  end
  return scaled(self, input, "dropped")
end, function(self, _, gradOutput)
  return scaled(self, values.incoming(self, gradOutput), "gradDropped")
end)

function Dropout:complete()
  if type(self.p) ~= "number" or not (self.p >= 0 and self.p < 1) then
    core.raise("nn.Dropout: p must be at least 0 and below 1, got " .. core.describe(self.p))
  end
end
