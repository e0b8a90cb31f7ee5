-- Modules that are made of modules.
local core = require "thnn.core"
local nn = require "thnn.nn.module"
local values = require "thnn.nn.values"

-- A subclass defines `updateOutput`, and `route(input, gradOutput, step)`. That gives the input's
-- gradient, and calls `step(module, input, gradOutput)` for the gradient of each module's input.
local Container = nn.class("Container", nn.Module)

function Container:complete()
  self.modules = self.modules or {}
end

local function expect_position(caller, position, last)
  if type(position) ~= "number" or position % 1 ~= 0 or position < 1 or position > last then
    error(("%s: no position %s among %d"):format(caller, core.describe(position), last), 0)
  end
  return position
end

local function insert(self, caller, module, position)
  if type(module) ~= "table" or not module.forward then
    error(("%s: module must be a module, got %s"):format(caller, core.describe(module)), 3)
  elseif rawget(module, "__index") == module and module.type_name then
    error(("%s: %s is a class; call it to make a module"):format(caller, module.type_name), 3)
  end
  nn.Module.apply(module, function(inner)
    if inner == self then
      error(caller .. ": a container cannot hold itself", 0)
    end
  end)
  local last = #self.modules + 1
  table.insert(self.modules, expect_position(caller, position or last, last), module)
end

--- A module has one `output`, so its second call would overwrite what its first gave.
local function expect_distinct(container)
  local seen = {}
  nn.Module.apply(container, function(module)
    if seen[module] then
      local message = "%s holds one %s twice: use a clone, which may share its parameters"
      error(message:format(container.type_name, module.type_name or "module"), 0)
    end
    seen[module] = true
  end)
end

function Container:add(module)
  insert(self, "add", module)
  return self
end

--- At the end, if no position is given.
function Container:insert(module, position)
  insert(self, "insert", module, position)
  return self
end

--- The last module, if no position is given.
function Container:remove(position)
  table.remove(self.modules, expect_position("remove", position or #self.modules, #self.modules))
  return self
end

function Container:get(position)
  return self.modules[position]
end

function Container:size()
  return #self.modules
end

function Container:backward(input, gradOutput, scale)
  self.gradInput = self:route(input, gradOutput, function(module, own, incoming)
    return module:backward(own, incoming, scale)
  end)
  return self.gradInput
end

function Container:updateGradInput(input, gradOutput)
  self.gradInput = self:route(input, gradOutput, function(module, own, incoming)
    module:updateGradInput(own, incoming)
    return module.gradInput
  end)
  return self.gradInput
end

--- Follows `updateGradInput`, whose results it passes from module to module.
function Container:accGradParameters(input, gradOutput, scale)
  self:route(input, gradOutput, function(module, own, incoming)
    module:accGradParameters(own, incoming, scale or 1)
    return module.gradInput
  end)
end

--- Feeds each module the output of the one before.
local Sequential = nn.class("Sequential", Container)

function Sequential:updateOutput(input)
  for _, module in ipairs(self.modules) do
    input = module:forward(input)
  end
  self.output = input
  return input
end

function Sequential:route(input, gradOutput, step)
  expect_distinct(self)
  for index = #self.modules, 1, -1 do
    local before = self.modules[index - 1]
    gradOutput = step(self.modules[index], before and before.output or input, gradOutput)
  end
  return gradOutput
end

--- Gives each module its own entry of a table, and returns the table of their outputs.
local ParallelTable = nn.class("ParallelTable", Container)

function ParallelTable:updateOutput(input)
  expect_distinct(self)
  local outputs = {}
  for index, item in ipairs(values.list(self, "input", input, #self.modules)) do
    outputs[index] = self.modules[index]:forward(item)
  end
  self.output = outputs
  return outputs
end

function ParallelTable:route(input, gradOutput, step)
  local gradients = {}
  values.list(self, "gradOutput", gradOutput, #self.modules)
  for index, item in ipairs(values.list(self, "input", input, #self.modules)) do
    gradients[index] = step(self.modules[index], item, gradOutput[index])
  end
  return gradients
end

--- Gives each module the same input, and returns the table of their outputs.
local ConcatTable = nn.class("ConcatTable", Container)

local function branch(self, input)
  expect_distinct(self)
  local outputs = {}
  for index, module in ipairs(self.modules) do
    outputs[index] = module:forward(input)
  end
  return outputs
end

function ConcatTable:updateOutput(input)
  self.output = branch(self, input)
  return self.output
end

function ConcatTable:route(input, gradOutput, step)
  local terms = {}
  for index, incoming in ipairs(values.list(self, "gradOutput", gradOutput, #self.modules)) do
    terms[index] = step(self.modules[index], input, incoming)
  end
  return values.sum(self, self.gradInput, terms)
end

--- Gives each module the same input, and joins their outputs along a dimension.
local Concat = nn.class("Concat", Container, "dimension")

function Concat:updateOutput(input)
  self.parts = branch(self, input)
  self.output = values.join(self, self.output, self.parts, self.dimension)
  return self.output
end

function Concat:route(input, gradOutput, step)
  local pieces = values.split(values.incoming(self, gradOutput), self.parts, self.dimension)
  return ConcatTable.route(self, input, pieces, step)
end
