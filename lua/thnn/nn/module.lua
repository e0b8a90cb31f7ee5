-- The classes Module and Criterion, in the table that `require "thnn.nn"` goes on to fill.
local THNN = require "thnn"
local arguments = require "thnn.nn.arguments"
local core = require "thnn.core"
local sharing = require "thnn.nn.sharing"
local values = require "thnn.nn.values"
local vectors = require "thnn.nn.vectors"

local nn, NONE = {}, {}

local function to_string(module)
  local text = ("%s(%s)"):format(module.type_name, module:settings())
  for index, child in ipairs(module.modules or NONE) do
    local indented = tostring(child):gsub("\n", "\n  ")
    text = ("%s%s\n  (%d): %s"):format(text, index == 1 and " {" or "", index, indented)
  end
  return module.modules and module.modules[1] and text .. "\n}" or text
end

--- Defines nn[name]. `signature` lists its constructor's arguments, like "kW dW=kW padW=0".
function nn.class(name, parent, signature)
  local defined = { type_name = "nn." .. name, __tostring = to_string }
  defined.__index, defined.arguments = defined, signature and arguments.parse(signature)
  nn[name] = setmetatable(defined, {
    __index = parent,
    __call = function(_, ...)
      local self = setmetatable({ tensor_type = "torch.DoubleTensor" }, defined)
      self.output, self.gradInput = THNN.DoubleTensor(), THNN.DoubleTensor()
      self:init(...)
      self:complete()
      return self
    end,
  })
  return defined
end

local Module = nn.class("Module", nil, "")

-- The fields of each parameter and its gradient.
Module.trained = { { "weight", "gradWeight" }, { "bias", "gradBias" } }
Module.train = true
Module.init, Module.settings = arguments.take, arguments.show

--- Adds the fields that `init` may leave out.
function Module.complete() end

function Module.accGradParameters() end

--- The kernels of the module's type, whose checks name a wrong argument.
function Module:kernels()
  return THNN.kernels[self.tensor_type]
end

--- The module's own output tensor, which the next call overwrites.
function Module:forward(input)
  self:updateOutput(input)
  return self.output
end

--- Adds to the parameters' gradients, and returns the input's.
function Module:backward(input, gradOutput, scale)
  self:updateGradInput(input, gradOutput)
  self:accGradParameters(input, gradOutput, scale or 1)
  return self.gradInput
end

--- Calls a function on this module and on all those inside it.
function Module:apply(visit)
  visit(self)
  for _, child in ipairs(self.modules or NONE) do
    Module.apply(child, visit)
  end
  return self
end

--- The modules of a class, such as "nn.Linear"; without one, all.
function Module:findModules(type_name)
  local found = {}
  Module.apply(self, function(module)
    found[#found + 1] = (type_name == nil or module.type_name == type_name) and module or nil
  end)
  return found
end

for method, train in pairs({ training = true, evaluate = false }) do
  Module[method] = function(self)
    self.train = train
    for _, child in ipairs(self.modules or NONE) do
      (child[method] or Module[method])(child)
    end
    return self
  end
end

-- Parameters

local function list(parameter, gradient, parameters, gradients, partners)
  if parameter and gradient and partners[gradient] ~= parameter then
    partners[gradient] = parameter
    parameters[#parameters + 1], gradients[#gradients + 1] = parameter, gradient
  end
end

local function collect(module, parameters, gradients, partners)
  for _, names in ipairs(module.trained or Module.trained) do
    list(module[names[1]], module[names[2]], parameters, gradients, partners)
  end
  for _, child in ipairs(module.modules or NONE) do
    if child.parameters and child.parameters ~= Module.parameters then
      local own, own_gradients = child:parameters()
      for index, parameter in ipairs(own or NONE) do
        list(parameter, own_gradients[index], parameters, gradients, partners)
      end
    else
      collect(child, parameters, gradients, partners)
    end
  end
  return parameters, gradients
end

--- Two lists: the parameters, and their gradients. A pair that modules share is listed once.
function Module:parameters()
  return collect(self, {}, {}, {})
end

--- All parameters as one vector, and their gradients as another. The modules keep views of them.
function Module:getParameters()
  local parameters, gradients = self:parameters()
  if #parameters == 0 then
    local new = core.classes[self.tensor_type].new
    return new(), new()
  end
  local flat, flat_gradients = sharing.flatten(parameters, gradients)
  local modules = Module.findModules(self)
  return vectors.watch(flat, modules), vectors.watch(flat_gradients, modules)
end

function Module:zeroGradParameters()
  Module.apply(self, vectors.retire_left_by)
  for _, gradient in ipairs(select(2, self:parameters())) do
    gradient:zero()
  end
end

function Module:updateParameters(learningRate)
  local parameters, gradients = self:parameters()
  local unspent = sharing.copies(gradients) -- so that what several view is applied once
  for index, parameter in ipairs(parameters) do
    local shared = unspent[gradients[index]]
    parameter:add(-learningRate, shared or gradients[index])
    if shared then
      shared:zero()
    end
  end
end

--- Fills one of the module's tensors, if it has it, with what a function gives.
function Module:draw(field, next_value)
  if self[field] then
    local drawn = THNN.DoubleTensor(self[field]:nElement())
    local data = drawn:data()
    for offset = 0, drawn:nElement() - 1 do
      data[offset] = next_value()
    end
    self[field]:copy(drawn:viewAs(self[field]))
  end
end

--- The number of inputs that each output depends on.
function Module.fanIn(_, weight)
  return weight:nElement() / weight:size(1)
end

--- Draws every parameter anew, from math.random: with the standard deviation `stdv`, or else
--- within 1 / sqrt(the fan-in) of zero.
function Module:reset(stdv)
  local trained = self.trained or Module.trained
  local weight = trained[1] and self[trained[1][1]]
  local fan_in = weight and (self.fanIn or Module.fanIn)(self, weight)
  for _, names in ipairs(weight and trained or {}) do
    Module.draw(self, names[1], function()
      local unit = 2 * math.random() - 1
      return stdv and unit * stdv * math.sqrt(3) or unit / math.sqrt(fan_in)
    end)
  end
  for _, child in ipairs(self.modules or NONE) do
    (child.reset or Module.reset)(child, stdv)
  end
  return self
end

-- Copies

local function distinct_parameters(module)
  local tensors, seen = {}, {}
  for _, list in ipairs({ module:parameters() }) do
    for _, tensor in ipairs(list) do
      tensors[#tensors + 1], seen[tensor] = not seen[tensor] and tensor or nil, true
    end
  end
  return tensors
end

--- Makes the named fields those of `other`, in each module and its counterpart.
function Module:share(other, ...)
  if not core.is_list(other) or not other.forward then
    core.raise("share: other must be a module, got " .. core.describe(other))
  end
  local own, theirs, changes = Module.findModules(self), Module.findModules(other), {}
  if #own ~= #theirs then
    core.raise(("share: this has %d modules, but the other has %d"):format(#own, #theirs))
  end
  for index, module in ipairs(own) do
    for _, field in ipairs({ ... }) do
      local old, new = module[field], theirs[index][field]
      local is_alike = getmetatable(old) == getmetatable(new)
      if old ~= nil and not (is_alike and (not core.is_tensor(old) or old:isSameSizeAs(new))) then
        core.raise(("share: the other's %s does not fit %s"):format(field, tostring(module)))
      end
      changes[#changes + 1] = old ~= nil and { module, field, new } or nil
    end
  end
  for _, change in ipairs(changes) do
    change[1][change[2]] = change[3]
  end
  vectors.retire()
  return self
end

--- A deep copy, which shares the named fields with this module.
function Module:clone(...)
  local copies = sharing.copies(distinct_parameters(self))
  return Module.share(values.copy(self, copies), self, ...)
end

--- With no argument, the type's name. Otherwise converts every tensor, or none if that fails.
function Module:type(name)
  if name == nil then
    return self.tensor_type
  end
  if not THNN.kernels[name] then
    local reason = THNN.unavailable[name] or "it is not a type of THNN"
    core.raise(("there are no kernels for %s: %s"):format(tostring(name), reason))
  end
  local class = core.classes[name]
  -- By the old tensor, so that shared ones stay shared.
  local converted = sharing.copies(distinct_parameters(self), class)
  Module.apply(self, function(module)
    for _, value in pairs(module) do
      if THNN.isTensor(value) and not converted[value] then
        local wanted = value.element.bits and class.siblings[value.element.name] or class
        converted[value] = value:type(wanted.type_name)
      end
    end
  end)
  Module.apply(self, function(module)
    module.tensor_type = name
    for key, value in pairs(module) do
      module[key] = converted[value] or value
    end
  end)
  vectors.retire()
  return self
end

local CONVERTERS = {
  float = "torch.FloatTensor",
  double = "torch.DoubleTensor",
  half = "torch.HalfTensor",
  bfloat16 = "torch.BFloat16Tensor",
  cuda = "torch.CudaTensor",
  cudaDouble = "torch.CudaDoubleTensor",
  cudaHalf = "torch.CudaHalfTensor",
  cudaBFloat16 = "torch.CudaBFloat16Tensor",
}
for method, name in pairs(CONVERTERS) do
  Module[method] = function(self)
    return self:type(name)
  end
end

local Criterion = nn.class("Criterion", Module)

--- The loss, as a number.
function Criterion:forward(input, target)
  self:updateOutput(input, target)
  return self.output:item()
end

function Criterion:backward(input, target)
  self:updateGradInput(input, target)
  return self.gradInput
end

return nn
