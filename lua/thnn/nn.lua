-- A small layer of modules over the kernels, with Torch7's names and arguments.
local THNN = require "thnn"
local core = require "thnn.core"
local tensor = require "thnn.tensor"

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
      return self
    end,
  })
  return defined
end

-- Module

local Module = class("Module")

function Module.init() end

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
    for _, names in ipairs({ { "weight", "gradWeight" }, { "bias", "gradBias" } }) do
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
  local index_type = tensor.classes[name].cuda_class and "CudaLong" or "Long"
  local converted = {} -- by the old tensor, so that shared ones stay shared
  each_module(self, function(module)
    for _, value in pairs(module) do
      if THNN.isTensor(value) and not converted[value] then
        converted[value] = value:type(value.element.bits and index_type or name)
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
  cuda = "torch.CudaTensor",
  cudaDouble = "torch.CudaDoubleTensor",
  cudaHalf = "torch.CudaHalfTensor",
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

-- Layers with parameters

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

--- A parameter and its gradient.
local function zeros(...)
  return THNN.DoubleTensor(...), THNN.DoubleTensor(...)
end

local Linear = class("Linear", Module)

function Linear:init(inputSize, outputSize, bias)
  self.weight, self.gradWeight = zeros(outputSize, inputSize)
  if bias ~= false then
    self.bias, self.gradBias = zeros(outputSize)
  end
  self.addBuffer = THNN.DoubleTensor()
  self:reset()
end

function Linear:updateOutput(input)
  self:kernels().Linear_updateOutput(input, self.output, self.weight, self.bias, self.addBuffer)
end

function Linear:updateGradInput(input, gradOutput)
  self:kernels().Linear_updateGradInput(input, gradOutput, self.gradInput, self.weight)
end

function Linear:accGradParameters(input, gradOutput, scale)
  self:kernels().Linear_accGradParameters(
    input, gradOutput, self.gradInput, self.weight, self.bias, self.gradWeight, self.gradBias,
    self.addBuffer, scale
  )
end

local Convolution = class("SpatialConvolution", Module)

function Convolution:init(nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH)
  self.weight, self.gradWeight = zeros(nOutputPlane, nInputPlane, kH, kW)
  self.bias, self.gradBias = zeros(nOutputPlane)
  self.finput, self.fgradInput = THNN.DoubleTensor(), THNN.DoubleTensor()
  self.window = { kW, kH, dW or 1, dH or 1, padW or 0, padH or padW or 0 }
  self:reset()
end

function Convolution:updateOutput(input)
  self:kernels().SpatialConvolutionMM_updateOutput(
    input, self.output, self.weight, self.bias, self.finput, self.fgradInput, unpack(self.window)
  )
end

function Convolution:updateGradInput(input, gradOutput)
  self:kernels().SpatialConvolutionMM_updateGradInput(
    input, gradOutput, self.gradInput, self.weight, self.finput, self.fgradInput,
    unpack(self.window)
  )
end

function Convolution:accGradParameters(input, gradOutput, scale)
  local kW, kH, dW, dH, padW, padH = unpack(self.window)
  self:kernels().SpatialConvolutionMM_accGradParameters(
    input, gradOutput, self.gradWeight, self.gradBias, self.finput, self.fgradInput,
    kW, kH, dW, dH, padW, padH, scale
  )
end

-- Layers without

local MaxPooling = class("SpatialMaxPooling", Module)

function MaxPooling:init(kW, kH, dW, dH, padW, padH)
  self.indices = THNN.LongTensor()
  self.window = { kW, kH, dW or kW, dH or kH, padW or 0, padH or 0, false }
end

function MaxPooling:updateOutput(input)
  local forward = self:kernels().SpatialMaxPooling_updateOutput
  forward(input, self.output, self.indices, unpack(self.window))
end

function MaxPooling:updateGradInput(input, gradOutput)
  local backward = self:kernels().SpatialMaxPooling_updateGradInput
  backward(input, gradOutput, self.gradInput, self.indices, unpack(self.window))
end

local ReLU = class("ReLU", Module)

function ReLU:updateOutput(input)
  self:kernels().Threshold_updateOutput(input, self.output, 0, 0, false)
end

function ReLU:updateGradInput(input, gradOutput)
  self:kernels().Threshold_updateGradInput(input, gradOutput, self.gradInput, 0, 0, false)
end

for _, name in ipairs({ "Tanh", "Sigmoid", "SoftMax", "LogSoftMax" }) do
  local Layer = class(name, Module)

  function Layer:updateOutput(input)
    self:kernels()[name .. "_updateOutput"](input, self.output)
  end

  function Layer:updateGradInput(input, gradOutput)
    self:kernels()[name .. "_updateGradInput"](input, gradOutput, self.gradInput, self.output)
  end
end

-- Criteria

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

local MSE = class("MSECriterion", Criterion)

function MSE:init(sizeAverage)
  self.sizeAverage = sizeAverage ~= false
end

function MSE:updateOutput(input, target)
  self:kernels().MSECriterion_updateOutput(input, target, self.output, self.sizeAverage)
end

function MSE:updateGradInput(input, target)
  self:kernels().MSECriterion_updateGradInput(input, target, self.gradInput, self.sizeAverage)
end

--- Its targets are classes counted from 0, in a long tensor on the module's device.
local ClassNLL = class("ClassNLLCriterion", Criterion)

function ClassNLL:init(weights, sizeAverage, ignoreIndex)
  self.weights = weights and weights:double()
  self.sizeAverage, self.ignoreIndex = sizeAverage ~= false, ignoreIndex or -100
  self.total_weight = THNN.DoubleTensor()
end

function ClassNLL:updateOutput(input, target)
  self:kernels().ClassNLLCriterion_updateOutput(
    input, target, self.output, self.sizeAverage, self.weights, self.total_weight, self.ignoreIndex
  )
end

function ClassNLL:updateGradInput(input, target)
  self:kernels().ClassNLLCriterion_updateGradInput(
    input, target, self.gradInput:resizeAs(input):zero(), self.sizeAverage, self.weights,
    self.total_weight, self.ignoreIndex
  )
end

return nn
