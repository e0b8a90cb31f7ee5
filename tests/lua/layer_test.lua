-- Modules that come from marks. The CUDA types run on the host build of the CUDA backend.
local check = require "check"
local THNN = require "thnn"
local nn = require "thnn.nn"

local tests = {}

local function random(...)
  local values = THNN.DoubleTensor(...)
  for offset = 0, values:nElement() - 1 do
    values:data()[offset] = 1.8 * math.random() - 0.9
  end
  return values
end

local function module_of(name, ...)
  return nn.layer("Test" .. name, name .. "_updateOutput")(...)
end

--- Compares each gradient with finite differences. `others` maps more fields to gradients.
local function check_gradients(module, input, count, others)
  local criterion, target = nn.MSECriterion(), random(unpack(module:forward(input):size()))
  local function loss()
    return criterion:forward(module:forward(input), target)
  end
  module:backward(input, criterion:backward(module.output, target))
  local values, gradients = module:parameters()
  check.equal(#values, count)
  values[count + 1], gradients[count + 1] = input, module.gradInput
  for value, gradient in pairs(others or {}) do
    values[#values + 1], gradients[#values + 1] = module[value], module[gradient]
  end
  check.gradients(loss, values, gradients, 1e-7)
end

function tests.every_forward_kernel_makes_a_module()
  local count = 0
  for _, kernel in ipairs(THNN.marks) do
    if kernel.backward_of then
      assert(nn.layer("Test", kernel.backward_of)():float())
      count = count + 1
    end
  end
  assert(count > 80, count)
  for _, name in ipairs({ "Nothing", "Abs_updateGradInput" }) do
    check.fails("there is no forward kernel named " .. name, nn.layer, "Test", name)
  end
end

function tests.only_parameters_can_be_renamed()
  local kernel = "Linear_updateOutput"
  local renamed = nn.layer("Test", kernel, { weight = "w", gradWeight = "dw" })
  check.equal(renamed.trained[1], { "w", "dw" })
  check.fails("has no parameter wieght to rename", nn.layer, "Test", kernel, { wieght = "w" })
end

function tests.settings_come_in_the_order_of_the_header()
  check.equal(module_of("Threshold", 1, 7):forward(THNN.DoubleTensor({ 1, 2 })):totable(), { 7, 2 })
  check_gradients(module_of("PReLU", random(3), 3), random(2, 3), 1)
  local unset = module_of("SoftShrink")
  check.fails("lambda must be a number, got nil", unset.forward, unset, random(1))
end

function tests.one_backward_kernel_serves_both_methods()
  local mean, variance = THNN.DoubleTensor(3), THNN.DoubleTensor(3):fill(1)
  local norm = module_of("BatchNormalization", random(3), random(3), mean, variance, nil, 0.1, 1e-5)
  check.equal(norm.train, true)
  check_gradients(norm, random(4, 3), 2)
end

function tests.a_backward_kernel_gets_the_sizes_of_axes()
  check_gradients(module_of("SpatialUpSamplingBilinear", 4, 5), random(1, 2, 2, 3), 0)
  for _, input in ipairs({ random(2, 3, 4), random(1, 2, 3, 4) }) do
    check_gradients(module_of("Im2Col", 2, 2, 1, 1, 0, 0, 1, 1), input, 0)
  end
end

function tests.the_gradient_of_a_second_input_is_a_field()
  local sampler = module_of("SpatialGridSamplerBilinear", random(1, 2, 2, 2))
  check_gradients(sampler, random(1, 2, 3, 3), 0, { grid = "gradGrid" })
end

function tests.an_input_that_the_kernel_overwrites_is_copied()
  local gates, input = module_of("LSTMFused", random(2, 8), nil, nil, random(2, 2)), random(2, 8)
  local before = input:totable()
  gates.gradOutputCell = THNN.DoubleTensor(2, 2)
  check_gradients(gates, input, 0)
  check.equal(input:totable(), before)
end

function tests.backward_needs_a_backward_kernel()
  local renorm, one = nn.layer("Test", "LookupTable_renorm")(), random(1)
  check.fails("LookupTable_renorm has no backward kernel", renorm.backward, renorm, one, one)
end

function tests.the_scale_multiplies_what_is_added()
  local linear, input, one = nn.Linear(2, 1), THNN.DoubleTensor({ 1, 2 }), THNN.DoubleTensor({ 1 })
  linear:backward(input, one)
  linear:backward(input, one, 0.5)
  check.equal({ linear.gradWeight:totable(), linear.gradBias:item() }, { { { 1.5, 3 } }, 1.5 })
end

function tests.classes_may_come_in_any_type()
  for _, converter in ipairs({ "float", "cuda" }) do
    local criterion = nn.ClassNLLCriterion()
    local input = THNN.FloatTensor({ { -1, -2 }, { -4, -8 } })
    criterion, input = criterion[converter](criterion), input[converter](input)
    for _, name in ipairs({ "Byte", "Int", "Long", "Half", "Double", "Cuda", "CudaLong" }) do
      local target = THNN[name .. "Tensor"]({ 1, 0 })
      check.equal(criterion:forward(input, target), 3)
      check.equal(criterion:backward(input, target):totable(), { { 0, -0.5 }, { -0.5, 0 } })
    end
    check.equal(criterion:forward(input[2], 1), 8)
    criterion.ignoreIndex = 1
    check.equal(criterion:forward(input, THNN.IntTensor({ 1, 0 })), 4)
    for _, bad in ipairs({ 0.5, 0 / 0, 1e30 }) do
      local text = "ClassNLLCriterion_updateOutput: target must hold whole numbers"
      check.fails(text, criterion.forward, criterion, input, THNN.FloatTensor({ 0, bad }))
    end
  end
end

function tests.an_update_on_cuda_copies_nothing()
  for _, converter in ipairs({ "cuda", "cudaDouble", "cudaHalf" }) do
    local linear = nn.Linear(2, 1)
    linear[converter](linear).weight:fill(1)
    linear.gradWeight:fill(4)
    local class = getmetatable(linear.weight)
    class.copy = error -- every way to the host and back ends in it
    linear:updateParameters(0.5)
    linear:zeroGradParameters()
    class.copy = nil
    check.equal(linear.weight:totable(), { { -1, -1 } })
    check.equal(linear.gradWeight:totable(), { { 0, 0 } })
  end
end

function tests.norms_start_as_in_python_and_keep_their_shape()
  local norm, input = nn.LayerNorm({ 1, 2 }), random(3, 1, 2)
  check.equal({ norm.weight:totable(), norm.bias:totable() }, { { { 1, 1 } }, { { 0, 0 } } })
  check.equal(norm:forward(input):size(), input:size())
  check.equal(norm:backward(input, input):size(), input:size())
  check.equal(norm:cuda():forward(input:cuda()):size(), input:size())
  check.equal({ nn.RMSNorm(2).weight:totable(), nn.RMSNorm(2).bias == nil }, { { 1, 1 }, true })
  check_gradients(nn.LayerNorm({ shape = 3, affine = false }), random(2, 3), 0)
  check.fails("not one ending in [1, 2]", norm.forward, norm, random(2, 1))
  check.fails("shape must be a size or a list of sizes", nn.RMSNorm, { -1, -2 })
end

function tests.softmax_counts_dimensions_from_one()
  local output = nn.SoftMaxAlong(1):forward(random(2, 3))
  check.equal(output:sum(1):totable(), { { 1, 1, 1 } }, 1e-12)
  local zeroth = nn.LogSoftMaxAlong(0)
  check.fails("no dimension 0 among 2", zeroth.forward, zeroth, output)
end

function tests.wrong_groups_and_sizes_are_named()
  local grouped = { nInputPlane = 4, nOutputPlane = 3, kW = 1, kH = 1, groups = 2 }
  check.fails("2 groups do not divide", nn.SpatialGroupedConvolution, grouped)
  check.fails("either a size or a scale_factor", nn.SpatialResizeBilinear, 2, 2)
  local resize = nn.SpatialResizeBilinear({ 1, 2, 3 })
  check.fails("size must be a number or a pair", resize.forward, resize, random(1, 2, 2))
end

check.run(tests)
