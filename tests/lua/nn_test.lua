-- Containers, constructors and sharing. The CUDA types run on the host build of the CUDA backend.
local check = require "check"
local THNN = require "thnn"
local nn = require "thnn.nn"

local tests, new = {}, THNN.DoubleTensor

local function random(...)
  return new(...):uniform(-1, 1)
end

local function leaves(value, found)
  found = found or {}
  for _, item in pairs(THNN.isTensor(value) and {} or value) do
    leaves(item, found)
  end
  found[#found + 1] = THNN.isTensor(value) and value or nil
  return found
end

local function map(value, change)
  if THNN.isTensor(value) then
    return change(value)
  end
  local changed = {}
  for index, item in pairs(value) do
    changed[index] = map(item, change)
  end
  return changed
end

local function with(container, ...)
  for _, module in ipairs({ ... }) do
    container:add(module)
  end
  return container
end

--- Compares the gradients of all parameters and real inputs with finite differences.
local function check_gradients(module, input)
  local gradOutput = map(module:forward(input), function(output)
    return random(unpack(output:size()))
  end)
  local function loss()
    THNN.manualSeed(0)
    local total, weights = 0, leaves(gradOutput)
    for index, output in ipairs(leaves(module:forward(input))) do
      total = total + output:dot(weights[index])
    end
    return total
  end
  local parameters, gradParameters = module:getParameters()
  loss()
  module:backward(input, gradOutput, 0.25)
  local gradInput = leaves(module:updateGradInput(input, gradOutput))
  module:accGradParameters(input, gradOutput, 0.75)
  local values, gradients = { parameters }, { gradParameters }
  for index, tensor in ipairs(leaves(input)) do
    assert(gradInput[index]:isSameSizeAs(tensor))
    if not tensor.element.bits then
      values[#values + 1], gradients[#values + 1] = tensor, gradInput[index]:clone()
    end
  end
  check.gradients(loss, values, gradients, 1e-7)
end

local function networks()
  local keys, both = THNN.LongTensor({ 0, 3, 3 }), { random(2, 3), random(2, 3) }
  local gates = { random(2, 8), random(2, 8), random(2, 2) }
  return {
    { with(nn.Concat(2), nn.Linear(3, 2), nn.Identity(), nn.Tanh()), random(2, 3) },
    { with(nn.ConcatTable(), nn.CAddTable(), nn.JoinTable(1, 1), nn.SelectTable(-1)), both },
    { with(nn.ParallelTable(), nn.Linear(3, 1), nn.Dropout()), both },
    { with(nn.Sequential(), nn.JoinTable(-1), nn.View(3, 2), nn.Reshape(6), nn.Tanh()), both },
    {
      with(nn.Sequential(), with(nn.ParallelTable(), nn.LookupTable(4, 2), nn.Identity()))
        :add(with(nn.ConcatTable(), nn.JoinTable(2), nn.CAddTable())),
      { keys, random(3, 2) },
    },
    { nn.LSTMFused(), gates },
    { nn.LSTMFused(), { gates[1], gates[2], gates[3], random(8), random(8) } },
    { nn.GRUFused(), { random(2, 6), random(2, 6), random(2, 2), nil, random(6) } },
    { nn.SpatialGridSamplerBilinear(), { random(1, 2, 3, 3), random(1, 2, 2, 2) } },
    { nn.LookupTableBag(4, 2, 1), { keys, THNN.IntTensor({ 0, 2 }) } },
    { nn.SpatialConvolutionLocal(2, 1, 3, 3, 2, 2), random(2, 3, 3) },
    { nn.SpatialConvolutionMap(new({ { 0, 0 }, { 1, 0 } }), 2, 1), random(2, 3, 3) },
  }
end

--- Each is given modules to use more than once.
local REUSING = {
  function(linear, relu)
    return with(nn.Sequential(), linear, relu, linear, linear, relu, nn.Linear(3, 2), relu)
  end,
  function(linear)
    local block = with(nn.Sequential(), linear, nn.Dropout(), nn.BatchNormalization(3), linear)
    return with(nn.Sequential(), block, nn.View(3), block)
  end,
  function(linear, relu)
    local towers = with(nn.ParallelTable(), linear, with(nn.Sequential(), relu, linear))
    return with(nn.Sequential(), with(nn.ConcatTable(), linear, nn.Tanh()), towers, nn.CAddTable())
  end,
  function(linear, relu)
    return with(nn.Concat(2), with(nn.Sequential(), linear, relu), relu, linear)
  end,
  function()
    local pooling = nn.SpatialMaxPooling(2, 1)
    local first = with(nn.Sequential(), nn.View(1, 2, 6), pooling, nn.SpatialMaxUnpooling(pooling))
    return with(nn.Sequential(), first, nn.View(12), nn.Linear(12, 12), nn.View(1, 2, 6), pooling)
  end,
}

function tests.a_module_in_several_places_gets_the_gradients_of_each()
  for _, build in ipairs(REUSING) do
    check_gradients(build(nn.Linear(3, 3), nn.LeakyReLU(0.1)), random(4, 3))
  end
end

function tests.gradients_match_finite_differences()
  for _, case in ipairs(networks()) do
    check_gradients(unpack(case))
  end
end

function tests.a_converted_clone_gives_the_same()
  for _, case in ipairs(networks()) do
    local module, input = case[1]:evaluate(), case[2]
    local want = { module:forward(input), module:backward(input, module.output) }
    for _, name in ipairs({ "torch.FloatTensor", "torch.CudaTensor" }) do
      local twin = module:clone():type(name)
      local given = map(input, function(tensor)
        return tensor.element.bits and tensor or tensor:type(name)
      end)
      local got = { twin:forward(given), twin:backward(given, twin.output) }
      for index, tensor in ipairs(leaves(got)) do
        check.equal(tensor:type(), name)
        check.equal(tensor:totable(), leaves(want)[index]:totable(), 1e-5)
      end
    end
  end
end

function tests.a_constructor_follows_from_the_marks()
  local layer, marks = require "thnn.nn.layer", require "thnn.nn.marks"
  local families = marks.families(THNN.marks)
  local function derived(name)
    return layer("Test", marks.read(families[name .. "_updateOutput"], {}))
  end
  local dense = derived("Linear")(100, 3)
  check.equal({ dense.weight:size(), dense.gradBias:size() }, { { 3, 100 }, { 3 } })
  check.equal(dense.weight:clone():abs():max(), 0.1, 0.01)
  check.equal(derived("TemporalConvolution")(2, 1, 3, 4).weight:size(), { 4, 6 })
  check.equal(derived("PReLU")(0).weight:totable(), { 1 })
  local norm = derived("BatchNormalization")({ channels = 2, momentum = 1, eps = 0 })
  check.equal(norm:forward(new({ { 1, 2 }, { 3, 6 } })):totable(), { { -1, -1 }, { 1, 1 } })
  check.equal(norm.running_mean:totable(), { 2, 4 })
  check.equal(#norm:noBias():parameters(), 1)
end

function tests.errors_name_the_module_and_the_argument()
  local x, gates = random(2, 3), nn.GRUFused()
  check.fails("nn.Linear(inputSize, outputSize, [bias]): outputSize is missing", nn.Linear, 2)
  check.fails("nn.Linear: inputSize must be a whole number, got 1.5", nn.Linear, 1.5, 2)
  check.fails("weight would have the size [2, 0]", nn.Linear, 0, 2)
  check.fails("argument 9 is one too many", nn.SpatialConvolution, 2, 2, 1, 1, 1, 1, 0, 0, 2)
  check.fails("there is no argument q", nn.Dropout, { q = 1 })
  check.fails("p must be at least 0 and below 1, got 1", nn.Dropout, 1)
  check.fails("sizes must be whole numbers from 0 up, or one -1", nn.View, -1, -1)
  check.fails("connTable must have rows of two planes", nn.SpatialConvolutionMap, 2, 1, 1)
  check.fails("takes a factor, or { oheight", nn.SpatialUpSamplingBilinear, { owidth = 2 })
  check.fails("has no bias that it can do without", gates.noBias, gates)
  for _, case in ipairs({
    { gates, x, "input must be {input, hidden, hx, [bias1], [bias2]}, got torch.DoubleTensor" },
    { gates, { x, x, x, x, x, x }, "got a table of 6" },
    { nn.CAddTable(), x, "nn.CAddTable: input must be a table of one or more" },
    { nn.JoinTable(1), { x, x:t() }, "only along dimension 1, but are [2, 3] and [3, 2]" },
    { nn.JoinTable(3), { x, x }, "nn.JoinTable: no dimension 3 among 2" },
    { nn.SelectTable(3), { x, x }, "no entry 3 among 2" },
    { with(nn.ParallelTable(), nn.Tanh()), { x, x }, "must be a table of 1, got a table of 2" },
    { nn.SpatialConvolutionMap(new({ { 257, 0 } }), 1, 1):bfloat16(), x, "rounds connTable" },
    { nn.View(4), x, "nn.View(4): an input of size [2, 3] does not divide into samples" },
    { nn.SpatialBatchNormalization(3), x, "input must have 4 dimensions, got 2" },
    { nn.LookupTable(2, 2), new({ 1, 2 }), "indices count from 0 to 1, but run from 1 to 2" },
  }) do
    check.fails(case[3], case[1].forward, case[1], case[2])
  end
end

function tests.errors_start_with_the_line_of_the_script()
  local criterion, x = nn.CrossEntropyCriterion(), random(3)
  local network = with(nn.Sequential(), nn.Linear(3, 1))
  for _, case in ipairs({
    { criterion.forward, criterion, x, 3 },
    { network.forward, network, x:float() },
    { network.forward, nn.View(2), x },
    { x.reshape, x, 2 },
    { x.sum, x, 2 },
  }) do
    local message, line = select(2, pcall(unpack(case))), debug.getinfo(1, "l").currentline
    check.equal(message:match("^[^:]*nn_test%.lua:(%d+): ") or message, tostring(line))
  end
end

function tests.a_container_is_edited_and_printed()
  local network = with(nn.Sequential(), nn.Linear(2, 3, false), nn.Tanh(), nn.Sigmoid())
  network:remove(2):remove():insert(with(nn.Concat(2), nn.View(-1, 2)), 1):insert(nn.Dropout(0.2))
  check.equal({ network:size(), network:get(2) }, { 3, network:findModules("nn.Linear")[1] })
  check.equal(tostring(network), [[
nn.Sequential() {
  (1): nn.Concat(2) {
    (1): nn.View(-1, 2)
  }
  (2): nn.Linear(2, 3, bias=false)
  (3): nn.Dropout(p=0.2)
}]])
  check.fails("remove: no position 4 among 3", network.remove, network, 4)
  check.fails("insert: no position 0 among 4", network.insert, network, nn.Tanh(), 0)
  check.fails("add: nn.ReLU is a class", network.add, network, nn.ReLU)
  check.fails("a container cannot hold itself", network.add, network:get(1), network)
end

function tests.view_and_reshape_find_the_batch()
  for _, case in ipairs({
    { nn.View(6), { 2, 3 }, { 6 } },
    { nn.View(6), { 4, 2, 3 }, { 4, 6 } },
    { nn.View(6), { 1, 2, 3 }, { 6 } },
    { nn.View(4, 6), { 4, 2, 3 }, { 4, 6 } },
    { nn.View(-1, 3), { 4, 2, 3 }, { 8, 3 } },
    { nn.View({ 6 }):setNumInputDims(2), { 1, 2, 3 }, { 1, 6 } },
    { nn.View(-1):setNumInputDims(2), { 4, 2, 3 }, { 4, 6 } },
    { nn.Reshape(6), { 2, 3 }, { 6 } },
    { nn.Reshape(6), { 1, 2, 3 }, { 1, 6 } },
    { nn.Reshape(6, false), { 1, 2, 3 }, { 6 } },
    { nn.Reshape(3, 2), { 4, 6 }, { 4, 3, 2 } },
  }) do
    check.equal(case[1]:forward(new(unpack(case[2]))):size(), case[3])
  end
end

function tests.the_mode_reaches_every_module()
  local network = with(nn.Sequential(), nn.BatchNormalization(50), with(nn.Concat(1), nn.Dropout()))
  local x = random(4, 50)
  local before = x:clone()
  check.equal(network:forward(x):eq(0):sum(), 100, 0.4)
  local mean = network:get(1).running_mean:clone()
  check.equal(network:evaluate():forward(x):eq(0):sum(), 0)
  assert(mean:equal(network:get(1).running_mean) and mean:norm() > 0)
  assert(network:training():forward(x):eq(0):sum() > 0)
  nn.ReLU(true):forward(x)
  assert(x:equal(before))
end

-- Each ties the weight of the second module to the first's.
local TIES = {
  function(first)
    return first:clone("weight", "gradWeight")
  end,
  function(first)
    return nn.Linear(2, 2):share(first, "weight", "gradWeight")
  end,
  function(first)
    local second = nn.Linear(2, 2)
    second.weight:set(first.weight:t())
    second.gradWeight:set(first.gradWeight:t())
    return second
  end,
}

function tests.sharing_outlasts_flattening_cloning_and_conversion()
  for _, tie in ipairs(TIES) do
    local first = nn.Linear(2, 2)
    local network, x = with(nn.Sequential(), first, nn.Tanh(), tie(first)), random(3, 2)
    local want = network:forward(x):totable()
    for _, twin in ipairs({ network:clone(), network:clone():cuda():double(), network }) do
      local parameters, gradients = twin:getParameters()
      check.equal({ parameters:size(), gradients:size() }, { { 8 }, { 8 } })
      check.equal(twin:forward(x):totable(), want, 1e-6)
      check_gradients(twin, x)
      local expected = parameters - 0.5 * gradients
      twin:updateParameters(0.5)
      check.equal(parameters:totable(), expected:totable(), 1e-12)
      parameters:zero()
      check.equal(twin:forward(x):norm(), 0)
    end
  end
end

function tests.flattening_reaches_a_clone_outside_the_network()
  local network = with(nn.Sequential(), nn.Linear(1, 1)):cuda()
  local twin, apart = network:clone("weight", "bias"), network:clone()
  local parameters = network:getParameters()
  network:cuda():getParameters()
  parameters:fill(2)
  check.equal(twin:forward(THNN.CudaTensor({ 3 })):item(), 8)
  assert(apart:get(1).weight:item() ~= 2 and twin:get(1).gradWeight ~= network:get(1).gradWeight)
end

function tests.a_flat_vector_that_its_network_left_is_refused()
  for _, leave in ipairs({
    nn.Module.float,
    function(network)
      network:get(1):cuda()
    end,
    function(network)
      network:get(1):share(nn.Linear(1, 1), "weight", "gradWeight")
    end,
    function(network)
      with(nn.Sequential(), network, nn.Linear(1, 1)):getParameters()
    end,
  }) do
    local network = with(nn.Sequential(), nn.Linear(1, 1), nn.Linear(1, 1))
    local vectors = { network:getParameters() }
    leave(network)
    for _, vector in ipairs(vectors) do
      for _, use in ipairs({ "v:fill(7)", "v[1] = 7", "v = 2 * v", "x:copy(v)", "print(v)" }) do
        check.fails("call getParameters again", load("local v, x = ... " .. use), vector, new(4))
      end
    end
  end
end

function tests.a_flat_vector_outlasts_what_moves_no_parameter()
  local network = with(nn.Sequential(), nn.Linear(1, 1), nn.Linear(1, 1))
  local parameters = network:getParameters()
  network:double():get(2):noBias():getParameters()
  network:clone("weight", "bias"):float():getParameters()
  parameters:fill(2)
  check.equal(network:forward(new({ 3 })):item(), 16)
end

function tests.a_class_of_ones_own_joins_a_network()
  local Gain = nn.class("Gain", nn.Module, "size start=2")
  function Gain:complete()
    self.weight, self.gradWeight = new(self.size):fill(self.start), new(self.size)
  end
  function Gain:updateOutput(input)
    return self.output:resizeAs(input):copy(input):cmul(self.weight)
  end
  function Gain:updateGradInput(_, gradOutput)
    return self.gradInput:resizeAs(gradOutput):copy(gradOutput):cmul(self.weight)
  end
  function Gain:accGradParameters(input, gradOutput, scale)
    self.gradWeight:addcmul(scale, input, gradOutput)
  end
  local network = with(nn.Sequential(), nn.Gain(3), nn.Gain(3, 0.5))
  check_gradients(network, random(3))
  network:get(1).parameters = function() end -- as Torch7 scripts freeze a module
  check.equal(network:getParameters():totable(), { 0.5, 0.5, 0.5 })
end

function tests.unsound_sharing_is_refused()
  local first = nn.Linear(2, 2)
  local network = with(nn.Sequential(), first, first:clone("weight"))
  check.fails("parameter 3 and its gradient must be shared", network.getParameters, network)
  network:remove():add(nn.Linear(2, 3):float())
  check.fails("parameter 3 differs in type or device", network.getParameters, network)
  check.fails("this has 1 modules, but the other has 3", first.share, first, network, "weight")
  local bias, other = first.bias, nn.Linear(3, 2)
  check.fails("weight does not fit nn.Linear(2, 2)", first.share, first, other, "bias", "weight")
  assert(first.bias == bias)
end

function tests.unpooling_follows_its_pooling()
  local pooling = nn.SpatialMaxPooling(2, 1)
  local network = with(nn.Sequential(), pooling, nn.SpatialMaxUnpooling(pooling)):clone():float()
  local x = THNN.FloatTensor({ { { 1, 2, 4, 3, 9 } } })
  check.equal(network:forward(x):totable(), { { { 0, 2, 4, 0, 0 } } })
  check.equal(network:backward(x, x):totable(), { { { 0, 2, 4, 0, 0 } } })
end

function tests.volumetric_unpooling_follows_its_pooling()
  local pooling = nn.VolumetricMaxPooling(2, 1, 1)
  local network = with(nn.Sequential(), pooling, nn.VolumetricMaxUnpooling(pooling))
  local x = new({ { { { 1, 5 } }, { { 2, 4 } }, { { 9, 9 } } } })
  check.equal(network:forward(x):view(-1):totable(), { 0, 5, 2, 0, 0, 0 })
  check_gradients(network, x)
end

function tests.fractional_pooling_takes_the_window_first()
  for _, case in ipairs({
    { nn.SpatialFractionalMaxPooling(2, 3, 4, 5), { 2, 1, 9, 8 }, { 2, 1, 5, 4 } },
    { nn.SpatialFractionalMaxPooling(2, 2, 0.5, 0.25), { 3, 9, 6 }, { 3, 2, 3 } },
    { nn.VolumetricFractionalMaxPooling(2, 2, 2, 0.5, 3, 1), { 1, 3, 5, 4 }, { 1, 1, 3, 2 } },
  }) do
    local x = random(unpack(case[2]))
    check.equal(case[1]:forward(x):size(), case[3])
    check_gradients(case[1], x)
  end
end

function tests.a_module_may_be_in_several_places()
  local x, tanh = random(2), nn.Tanh()
  local chain = with(nn.Sequential(), tanh, nn.ReLU(), with(nn.Sequential(), tanh))
  check.equal(chain:forward(x):totable(), x:clone():tanh():clamp(0, 1):tanh():totable(), 1e-12)
  local pair = with(nn.ParallelTable(), tanh, tanh):forward({ x, -x })
  check.equal(pair[1]:totable(), (-pair[2]):totable(), 1e-12)
end

function tests.sharing_after_forward_reaches_every_use()
  local linear, x = nn.Linear(1, 1, false), new({ 3 })
  local network = with(nn.ConcatTable(), linear, linear)
  network:forward(x)
  network:clone("weight", "gradWeight"):backward(x, { x, x })
  check.equal(linear.gradWeight:item(), 18)
end

function tests.a_frozen_module_keeps_its_gradients_in_every_use()
  local linear, x = nn.Linear(1, 1, false), new({ 3 })
  local network = with(nn.ConcatTable(), linear, linear)
  linear.parameters = function() end
  network:forward(x)
  network:backward(x, { x, x })
  check.equal(linear.gradWeight:item(), 18)
end

function tests.removing_a_module_keeps_the_uses_of_the_others()
  local sigmoid, x = nn.Sigmoid(), random(2)
  local network = with(nn.Sequential(), nn.Identity(), sigmoid, sigmoid)
  network:forward(x)
  local want = network:backward(x, x):totable()
  check.equal(network:remove(1):backward(x, x):totable(), want)
end

function tests.a_shared_norm_counts_every_use()
  local norm = nn.BatchNormalization(1, 0, 0.5, false)
  with(nn.Sequential(), norm, norm):forward(new({ { 7 }, { 9 } }))
  check.equal(norm.running_mean:item(), 2, 1e-12)
end

function tests.weights_that_overlap_in_part_step_once()
  for first = 1, 2 do
    local part, whole = nn.Linear(1, 1, false), nn.Linear(1, 2, false)
    part.weight = whole.weight:zero():narrow(1, first, 1)
    part.gradWeight = whole.gradWeight:fill(1):narrow(1, first, 1)
    with(nn.ConcatTable(), part, whole):updateParameters(1)
    check.equal({ whole.weight:view(2):totable(), whole.gradWeight:sum() }, { { -1, -1 }, 2 })
  end
end

function tests.a_first_layer_can_go_without_its_input_gradient()
  local network, x = with(nn.Sequential(), nn.SpatialConvolution(1, 1, 1, 1)), new({ { { 3 } } })
  network:get(1).gradInput = nil
  network:forward(x)
  check.equal({ network:backward(x, x) == nil, network:get(1).gradWeight:item() }, { true, 9 })
end

check.run(tests)
