-- Calls and modules. The CUDA types run on the host build of the CUDA backend.
local check = require "check"
local THNN = require "thnn"
local nn = require "thnn.nn"

local tests = {}

local TOLERANCES = { float = 1e-5, double = 0, cuda = 1e-5, cudaDouble = 1e-12, cudaHalf = 1e-2 }
TOLERANCES.half, TOLERANCES.bfloat16, TOLERANCES.cudaBFloat16 = 1e-2, 5e-2, 5e-2

function tests.the_libraries_lack_no_kernel()
  check.equal(THNN.missing, {})
  check.equal(next(THNN.unavailable), nil)
end

function tests.a_tensor_leads_to_the_kernels_of_its_type()
  for converter in pairs(TOLERANCES) do
    local input = THNN.DoubleTensor({ { -1, 2 } })
    input = input[converter](input)
    assert(input.THNN == THNN.kernels[input:type()])
    local output = input.new()
    check.equal(select("#", input.THNN.Threshold_updateOutput(input, output, 0, 0.5, false)), 0)
    check.equal(output:totable(), { { 0.5, 2 } })
  end
end

function tests.reset_draws_what_the_constructors_drew()
  math.randomseed(1)
  local network = nn.Sequential():add(nn.SpatialConvolution(1, 2, 3, 3)):add(nn.Linear(2, 3, false))
  local parameters, drawn = network:parameters(), {}
  for index, parameter in ipairs(parameters) do
    drawn[index] = parameter:totable()
  end
  network:reset(0)
  check.equal(parameters[2]:totable(), { 0, 0 })
  math.randomseed(1)
  network:reset()
  for index, parameter in ipairs(parameters) do
    check.equal(parameter:totable(), drawn[index])
  end
end

function tests.raw_pointers_and_nil_are_accepted()
  local input, output = THNN.FloatTensor({ 1, 2 }), THNN.FloatTensor()
  local weight = THNN.FloatTensor({ { 3, 4 } })
  input.THNN.Linear_updateOutput(input:cdata(), output:cdata(), weight:cdata(), nil, input.new())
  check.equal(output:totable(), { 11 })
end

function tests.errors_name_the_argument()
  local x, wide = THNN.FloatTensor({ 1 }), THNN.DoubleTensor()
  local call = x.THNN.Threshold_updateOutput
  local text = "Threshold_updateOutput: output must be a torch.FloatTensor, got "
  check.fails(text .. "torch.DoubleTensor", call, x, wide, 0, 0, false)
  check.fails(text .. "nil", call, x, nil, 0, 0, false)
  check.fails(text .. "a table", call, x, {}, 0, 0, false)
  check.fails("output holds float64, expected float32", call, x, wide:cdata(), 0, 0, false)
  check.fails("threshold must be a number, got a string", call, x, x, "0", 0, false)
  check.fails("inplace must be true or false, got nil", call, x, x, 0, 0)
  check.fails("takes 5 arguments, got 6", call, nil, x, x, 0, 0, false)
  local linear = x.THNN.Linear_updateOutput
  check.fails("Linear_updateOutput: weight", linear, x, x.new(), x, nil, x.new())
  call(x, x, 5, 7, false)
  check.equal(x:item(), 7)
end

function tests.errors_point_at_the_caller()
  local x = THNN.FloatTensor({ 1 })
  for _, output in ipairs({ 1, THNN.DoubleTensor():cdata() }) do
    check.fails("thnn_test.lua:", function()
      x.THNN.Threshold_updateOutput(x, output, 0, 0, false)
    end)
  end
end

function tests.compiled_loops_still_check()
  local x, failures = THNN.FloatTensor({ 1 }), 0
  for step = 1, 1000 do
    local output = step % 250 == 0 and THNN.DoubleTensor():cdata() or x
    failures = failures + (pcall(x.THNN.Threshold_updateOutput, x, output, 0, 0, false) and 0 or 1)
  end
  check.equal(failures, 4)
end

function tests.a_seed_fixes_the_random_numbers()
  local function noise(generator)
    local input, drawn = THNN.FloatTensor(8):fill(-1), THNN.FloatTensor()
    input.THNN.RReLU_updateOutput(input, input.new(), drawn, 0.1, 0.9, true, false, generator)
    return table.concat(drawn:totable(), " ")
  end
  assert(noise(THNN.Generator(1)) == noise(THNN.Generator(1)))
  assert(noise(THNN.Generator(1)) ~= noise(THNN.Generator(2)))
  check.fails("generator must be a generator or nil, got 1", noise, 1)
end

function tests.winograd_can_be_switched_off()
  THNN.setWinograd(false)
  check.equal(THNN.getWinograd(), false)
  THNN.setWinograd(true)
  check.equal(THNN.getWinograd(), true)
  check.fails("enabled must be true or false, got 0", THNN.setWinograd, 0)
end

function tests.threads_and_devices_can_be_chosen()
  THNN.setNumThreads(3)
  check.equal(THNN.getNumThreads(), 3)
  THNN.setNumThreads(1)
  check.equal(THNN.cuda.getDeviceCount(), 2)
  local first = THNN.CudaTensor({ 1 })
  THNN.cuda.setDevice(1)
  local second = THNN.CudaTensor({ 1 })
  THNN.cuda.setDevice(0)
  check.equal({ first:getDevice(), second:getDevice(), second:cudaHalf():getDevice() }, { 0, 1, 1 })
  check.fails("is on cuda:1", first.THNN.Threshold_updateOutput, first, second, 0, 0, false)
end

local function small_network()
  math.randomseed(3)
  local network = nn.Sequential()
    :add(nn.SpatialConvolution(1, 2, 3, 3, 1, 1, 1))
    :add(nn.Tanh())
    :add(nn.SpatialMaxPooling(2, 2))
    :add(nn.View(-1, 8))
    :add(nn.Linear(8, 5))
    :add(nn.Sigmoid())
    :add(nn.Linear(5, 4, false))
    :add(nn.ReLU())
    :add(nn.LogSoftMax())
  local input = THNN.DoubleTensor(2, 1, 4, 4)
  for offset = 0, input:nElement() - 1 do
    input:data()[offset] = math.random() * 4 - 2
  end
  return network, input
end

function tests.gradients_match_finite_differences()
  local cases = {
    { nn.ClassNLLCriterion(THNN.FloatTensor({ 1, 2, 3, 4 })), THNN.LongTensor({ 0, 3 }) },
    { nn.MSECriterion(), THNN.DoubleTensor(2, 4):fill(-1) },
  }
  for _, case in ipairs(cases) do
    local criterion, target = unpack(case)
    local network, input = small_network()
    local function loss()
      return criterion:forward(network:forward(input), target)
    end
    loss()
    local gradInput = network:backward(input, criterion:backward(network.output, target)):clone()
    local values, gradients = network:parameters()
    check.equal(#values, 5)
    values[6], gradients[6] = input, gradInput
    check.gradients(loss, values, gradients, 1e-8)
  end
end

function tests.converters_keep_a_training_step_the_same()
  local function output_after_a_step(converter)
    local network, input = small_network()
    assert(network[converter](network) == network)
    input = input[converter](input)
    network:backward(input, network:forward(input):clone())
    network:updateParameters(0.1)
    check.equal(network:forward(input):type(), network:type())
    return network.output:totable()
  end
  for converter, tolerance in pairs(TOLERANCES) do
    check.equal(output_after_a_step(converter), output_after_a_step("double"), tolerance)
  end
end

function tests.a_conversion_keeps_shared_parameters_shared()
  local first, second = nn.Linear(2, 2), nn.Linear(2, 2)
  second.weight = first.weight
  local network = nn.Sequential():add(first):add(second):float()
  assert(first.weight == second.weight and first.weight:type() == "torch.FloatTensor")
  check.fails("no kernels for torch.IntTensor", network.type, network, "torch.IntTensor")
  check.equal(network:type(), "torch.FloatTensor")
end

check.run(tests)
