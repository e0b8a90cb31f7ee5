-- Modules that are made of modules.
local clear = require "table.clear"
local core = require "thnn.core"
local nn = require "thnn.nn.module"
local values = require "thnn.nn.values"

local NONE = {}

-- A subclass defines `updateOutput`, and `route(input, gradOutput, step)`. That gives the input's
-- gradient, and calls `step(module, input, gradOutput)` for the gradient of each module's input.
local Container = nn.class("Container", nn.Module)

function Container:complete()
  self.modules, self.stand_ins = self.modules or {}, self.stand_ins or {}
end

local function expect_position(caller, position, last)
  if type(position) ~= "number" or position % 1 ~= 0 or position < 1 or position > last then
    core.raise(("%s: no position %s among %d"):format(caller, core.describe(position), last))
  end
  return position
end

local function insert(self, caller, module, position)
  if type(module) ~= "table" or not module.forward then
    core.raise(("%s: module must be a module, got %s"):format(caller, core.describe(module)))
  elseif rawget(module, "__index") == module and module.type_name then
    core.raise(("%s: %s is a class; call it to make a module"):format(caller, module.type_name))
  end
  nn.Module.apply(module, function(inner)
    if inner == self then
      core.raise(caller .. ": a container cannot hold itself")
    end
  end)
  Container.complete(self) -- a subclass may add modules as it is made
  local last = #self.modules + 1
  position = expect_position(caller, position or last, last)
  table.insert(self.modules, position, module)
  table.insert(self.stand_ins, position, false)
end

local last_places = {} -- by module, and empty between calls of `begin`

local function note_place(self, module, place)
  local earlier = last_places[module]
  if earlier and earlier ~= place then
    self.stand_ins[earlier] = self.modules[earlier]
  end
  last_places[module] = place
  for _, child in ipairs(module.modules or NONE) do
    note_place(self, child, place)
  end
end

--- Starts a forward call. A place is its own stand-in, until it has run, if it holds a module that
-- a later one holds too.
local function begin(self)
  Container.complete(self)
  for place, module in ipairs(self.modules) do
    self.stand_ins[place] = false
    note_place(self, module, place)
  end
  clear(last_places)
end

--- Runs the module in a place. A later run would overwrite its output and what its gradients need,
-- so then a copy with the same parameters stands in for it.
local function run(self, place, input)
  local output = self.modules[place]:forward(input)
  if not self.stand_ins[place] then
    return output
  end
  local copies = {}
  for _, list in ipairs({ nn.Module.parameters(self) }) do
    for _, tensor in ipairs(list) do
      copies[tensor] = tensor
    end
  end
  self.stand_ins[place] = values.copy(self.modules[place], copies)
  return values.copy(output, copies)
end

--- Hands on the parameters that `parameters()` hides, or that were replaced since the forward call.
local function lend_parameters(module, stand_in)
  for _, names in ipairs(module.trained or NONE) do
    stand_in[names[1]], stand_in[names[2]] = module[names[1]], module[names[2]]
  end
  for place, child in ipairs(module.modules or NONE) do
    lend_parameters(child, stand_in.modules[place])
  end
  return stand_in
end

--- The module in a place, as the last forward call left it there.
local function as_run(self, place)
  local module, stand_in = self.modules[place], self.stand_ins[place]
  return stand_in and lend_parameters(module, stand_in) or module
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
  position = expect_position("remove", position or #self.modules, #self.modules)
  table.remove(self.modules, position)
  table.remove(self.stand_ins, position)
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
  begin(self)
  for index = 1, #self.modules do
    input = run(self, index, input)
  end
  self.output = input
  return input
end

function Sequential:route(input, gradOutput, step)
  for index = #self.modules, 1, -1 do
    local before = as_run(self, index - 1)
    gradOutput = step(as_run(self, index), before and before.output or input, gradOutput)
  end
  return gradOutput
end

--- Gives each module its own entry of a table, and returns the table of their outputs.
local ParallelTable = nn.class("ParallelTable", Container)

function ParallelTable:updateOutput(input)
  begin(self)
  local outputs = {}
  for index, item in ipairs(values.list(self, "input", input, #self.modules)) do
    outputs[index] = run(self, index, item)
  end
  self.output = outputs
  return outputs
end

function ParallelTable:route(input, gradOutput, step)
  local gradients = {}
  values.list(self, "gradOutput", gradOutput, #self.modules)
  for index, item in ipairs(values.list(self, "input", input, #self.modules)) do
    gradients[index] = step(as_run(self, index), item, gradOutput[index])
  end
  return gradients
end

--- Gives each module the same input, and returns the table of their outputs.
local ConcatTable = nn.class("ConcatTable", Container)

local function branch(self, input)
  begin(self)
  local outputs = {}
  for index = 1, #self.modules do
    outputs[index] = run(self, index, input)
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
    terms[index] = step(as_run(self, index), input, incoming)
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
