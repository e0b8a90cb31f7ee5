-- Networks that are edited while they train.
local check = require "check"
local THNN = require "thnn"
local nn = require "thnn.nn"

local tests, x = {}, THNN.DoubleTensor({ 0.25, -0.5 })

local EDITS = {
  assigning = function(module, field)
    module[field] = module[field]:clone()
  end,
  setting = function(module, field)
    module[field]:set(module[field]:clone())
  end,
}

for name, edit in pairs(EDITS) do
  tests[("zeroing_gradients_notices_%s_a_parameter"):format(name)] = function()
    for side, field in ipairs({ "weight", "gradBias" }) do
      local linear = nn.Linear(2, 2)
      local network = nn.Sequential():add(nn.Sequential():add(linear)):add(nn.Tanh())
      local vectors = { network:getParameters() }
      edit(linear, field)
      network:zeroGradParameters()
      check.fails("call getParameters again", function()
        vectors[side]:zero()
      end)
      check.equal(vectors[3 - side]:nElement(), 6)
      select(side, network:getParameters()):fill(0)
      check.equal(linear[field]:sum(), 0)
    end
  end
end

function tests.a_weight_may_be_swapped_for_both_passes()
  local linear, other = nn.Linear(2, 2), nn.Linear(2, 2)
  local parameters, weight = linear:getParameters(), linear.weight
  linear.weight = other.weight
  linear:backward(x, linear:forward(x))
  other:zeroGradParameters()
  linear.weight = weight
  linear:zeroGradParameters()
  parameters:fill(1)
  check.equal(weight:sum(), 4)
end

function tests.a_subclass_may_add_modules_as_it_is_made()
  local Block = nn.class("Block", nn.Sequential)
  function Block:init()
    nn.Sequential.init(self)
    self:add(nn.Abs())
  end
  check.equal(Block():forward(x):totable(), { 0.25, 0.5 })
  local bare = setmetatable({ modules = { nn.Abs() } }, { __index = nn.Sequential })
  check.equal(bare:forward(x):totable(), { 0.25, 0.5 })
end

function tests.inserting_a_module_keeps_the_uses_of_the_others()
  local sigmoid, identity = nn.Sigmoid(), nn.Identity()
  local network = nn.Sequential():add(sigmoid):add(sigmoid)
  network:forward(identity:forward(x))
  local want = network:backward(x, x):totable()
  check.equal(network:insert(identity, 1):backward(x, x):totable(), want)
end

check.run(tests)
