-- A small layer of modules over the kernels, with Torch7's names and arguments.
local THNN = require "thnn"
local core = require "thnn.core"
local read_layer = require "thnn.layer"

local nn = {}

local function class(name, parent)
  local defined = { type_name = "nn." .. name }
  defined.__index = defined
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

-- Module

local Module = class("Module")

-- The fields of each parameter and its gradient.
Module.trained = { { "weight", "gradWeight" }, { "bias", "gradBias" } }

function Module.init() end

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

local function each_module(module, visit)
  visit(module)
  for _, child in ipairs(module.modules or {}) do
    each_module(child, visit)
  end
end

--- Two lists: the parameters, and their gradients.
function Module:parameters()
  local parameters, gradients, seen = {}, {}, {}
  each_module(self, function(module)
    for _, names in ipairs(module.trained or Module.trained) do
      local parameter, gradient = module[names[1]], module[names[2]]
      if parameter and not seen[gradient] then
        seen[gradient] = true
        parameters[#parameters + 1], gradients[#gradients + 1] = parameter, gradient
      end
    end
  end)
  return parameters, gradients
end

function Module:zeroGradParameters()
  for _, gradient in ipairs(select(2, self:parameters())) do
    gradient:zero()
  end
end

function Module:updateParameters(learningRate)
  local parameters, gradients = self:parameters()
  for index, parameter in ipairs(parameters) do
    parameter:add(-learningRate, gradients[index])
  end
end

--- With no argument, the type's name. Otherwise converts every tensor, or none if that fails.
function Module:type(name)
  if name == nil then
    return self.tensor_type
  end
  if not THNN.kernels[name] then
    local reason = THNN.unavailable[name] or "it is not a type of THNN"
    error(("there are no kernels for %s: %s"):format(tostring(name), reason), 2)
  end
  local siblings = core.classes[name].siblings
  local converted = {} -- by the old tensor, so that shared ones stay shared
  each_module(self, function(module)
    for _, value in pairs(module) do
      if THNN.isTensor(value) and not converted[value] then
        local element = value.element
        converted[value] = value:type(element.bits and siblings[element.name].type_name or name)
      end
    end
  end)
  each_module(self, function(module)
    module.tensor_type = name
    for key, value in pairs(module) do
      module[key] = converted[value] or value
    end
  end)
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

-- Containers and shapes

local Sequential = class("Sequential", Module)

function Sequential:init()
  self.modules = {}
end

function Sequential:add(module)
  if type(module) ~= "table" or not module.forward then
    error("add: module must be a module, got " .. core.describe(module), 2)
  end
  self.modules[#self.modules + 1] = module
  return self
end

function Sequential:updateOutput(input)
  for _, module in ipairs(self.modules) do
    input = module:forward(input)
  end
  self.output = input
end

function Sequential:backward(input, gradOutput, scale)
  for index = #self.modules, 1, -1 do
    local before = self.modules[index - 1]
    gradOutput = self.modules[index]:backward(before and before.output or input, gradOutput, scale)
  end
  self.gradInput = gradOutput
  return gradOutput
end

local View = class("View", Module)

function View:init(...)
  self.sizes = { ... }
end

function View:updateOutput(input)
  self.output = input:view(self.sizes)
end

function View:updateGradInput(input, gradOutput)
  self.gradInput = gradOutput:view(input:size())
end

-- Layers

--- Draws every weight and bias anew, from math.random: with the standard deviation `stdv`, or
--- else within 1 / sqrt(the fan-in) of zero.
function Module:reset(stdv)
  each_module(self, function(module)
    if not module.weight then
      return
    end
    local fan_in = module.weight:nElement() / module.weight:size()[1]
    for _, parameter in ipairs({ module.weight, module.bias }) do
      local values = THNN.DoubleTensor(unpack(parameter:size()))
      local data = values:data()
      for offset = 0, values:nElement() - 1 do
        local unit = 2 * math.random() - 1
        data[offset] = stdv and unit * stdv * math.sqrt(3) or unit / math.sqrt(fan_in)
      end
      parameter:copy(values)
    end
  end)
  return self
end

local Criterion = class("Criterion", Module)

--- The loss, as a number.
function Criterion:forward(input, target)
  self:updateOutput(input, target)
  return self.output:item()
end

function Criterion:backward(input, target)
  self:updateGradInput(input, target)
  return self.gradInput
end

--- Defines nn[name] over a forward kernel, whose parameters are the fields of the same names,
-- or of those in `fields`.
function nn.layer(name, kernel, fields)
  local layer = read_layer(THNN.marks, kernel, fields or {})
  local Layer = class(name, layer.is_loss and Criterion or Module)
  for _, member in ipairs({ "updateOutput", "updateGradInput", "accGradParameters", "trained" }) do
    Layer[member] = layer[member]
  end

  function Layer:init(...)
    for place, field in ipairs(layer.settings) do
      self[field] = select(place, ...)
    end
  end

  function Layer:complete()
    for field, value in pairs(layer.defaults) do
      if self[field] == nil then
        self[field] = value
      end
    end
    for field, element in pairs(layer.working) do
      local kind = core.classes[element].element.bits and element or "Double"
      self[field] = self[field] or core.classes[kind].new()
    end
    for _, names in ipairs(layer.trained) do
      local parameter, gradient = self[names[1]], self[names[2]]
      self[names[2]] = gradient or parameter and parameter:clone():zero()
    end
  end
  return Layer
end

for _, name in ipairs({ "Tanh", "Sigmoid", "SoftMax", "LogSoftMax" }) do
  nn.layer(name, name .. "_updateOutput")
end

nn.layer("ReLU", "Threshold_updateOutput").init = function(self)
  self.threshold, self.val = 0, 0
end

nn.layer("Linear", "Linear_updateOutput").init = function(self, inputSize, outputSize, bias)
  self.weight = THNN.DoubleTensor(outputSize, inputSize)
  self.bias = bias ~= false and THNN.DoubleTensor(outputSize) or nil
  self:reset()
end

local Convolution = nn.layer("SpatialConvolution", "SpatialConvolutionMM_updateOutput")

function Convolution:init(nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH)
  self.weight = THNN.DoubleTensor(nOutputPlane, nInputPlane, kH, kW)
  self.bias = THNN.DoubleTensor(nOutputPlane)
  self.kW, self.kH, self.dW, self.dH = kW, kH, dW or 1, dH or 1
  self.padW, self.padH = padW or 0, padH or padW or 0
  self:reset()
end

local MaxPooling = nn.layer("SpatialMaxPooling", "SpatialMaxPooling_updateOutput")

function MaxPooling:init(kW, kH, dW, dH, padW, padH)
  self.kW, self.kH, self.dW, self.dH = kW, kH, dW or kW, dH or kH
  self.padW, self.padH, self.ceil_mode = padW or 0, padH or 0, false
end

nn.layer("MSECriterion", "MSECriterion_updateOutput").init = function(self, sizeAverage)
  self.sizeAverage = sizeAverage ~= false
end

local ClassNLL =
  nn.layer("ClassNLLCriterion", "ClassNLLCriterion_updateOutput", { ignore_index = "ignoreIndex" })

function ClassNLL:init(weights, sizeAverage, ignoreIndex)
  self.weights = weights and weights:double()
  self.sizeAverage, self.ignoreIndex = sizeAverage ~= false, ignoreIndex or -100
end

return nn
