-- Tensor methods from libTHMath. The CUDA types run on the host build of the CUDA backend.
local check = require "check"
local THNN = require "thnn"

local tests = {}

--- A test that gets the constructor of each real type in turn.
local function for_reals(name, test)
  for _, column in ipairs({ "Float", "Double", "Half", "BFloat16", "Cuda", "CudaHalf" }) do
    tests[name .. " in " .. column] = function()
      test(THNN[column .. "Tensor"])
    end
  end
end

local function holds(tensor, values)
  check.equal(tensor:totable(), values)
end

for_reals("arithmetic works in place", function(new)
  local x, y = new({ { 1, 2 }, { 3, 4 } }), new({ 2, 2, 4, 4 })
  assert(x:add(1):mul(2):csub(y):div(2) == x)
  holds(x, { { 1, 2 }, { 2, 3 } })
  holds(x:add(y):add(-2, y):abs():pow(2), { { 1, 0 }, { 4, 1 } })
  holds(x:sqrt():cmul(y):addcmul(y, y):addcdiv(2, y, y):cdiv(y), { { 4, 3 }, { 6.5, 5.5 } })
  x:select(2, 1):neg():clamp(-5, 0)
  holds(x, { { -4, 3 }, { -5, 5.5 } })
end)

for_reals("operators make new tensors", function(new)
  local x, m = new({ 1, 2 }), new({ { 1, 2 }, { 0, 1 } })
  holds(1 + -x * 2 + x / 2 - 1, { -1.5, -3 })
  holds(4 - 2 * x - x, { 1, -2 })
  holds(m * x, { 5, 2 })
  holds(m * m:t(), { { 5, 2 }, { 2, 1 } })
  check.equal({ x * x, m:dot(m), x:totable() }, { 5, 6, { 1, 2 } })
end)

for_reals("reductions keep their dimension", function(new)
  local x = new({ { 1, 5, 3 }, { 6, 2, 7 } })
  check.equal({ x:sum(), x:mean(), x:max(), x:min(), x:norm(1) }, { 24, 4, 7, 1, 24 })
  check.equal({ x[1]:var(), x[1]:std(), x:narrow(2, 3, 1):var(1, true):item() }, { 4, 2, 4 })
  holds(x:sum(1), { { 7, 7, 10 } })
  holds(x:mean(2), { { 3 }, { 5 } })
  holds(x:norm(1, -1), { { 9 }, { 15 } })
end)

for_reals("indices in tensors count from 0", function(new)
  local x = new({ { 1, 5, 3 }, { 6, 2, 7 } })
  local largest, places = x:max(2)
  check.equal({ largest:totable(), places:totable() }, { { { 5 }, { 7 } }, { { 1 }, { 2 } } })
  check.equal(places:long():eq(THNN.LongTensor({ 1, 0 })):sum(), 1)
  holds(select(2, x:sort(true)), { { 1, 2, 0 }, { 2, 0, 1 } })
  holds(x:index(2, THNN.IntTensor({ 2, 0 })), { { 3, 1 }, { 7, 6 } })
  holds(x[x:gt(5)], { 6, 7 })
  holds(THNN.randperm(4):sort(), { 0, 1, 2, 3 })
end)

for_reals("a seed fixes what is drawn", function(new)
  local function draws()
    THNN.manualSeed(1)
    local x = new(999)
    return { x:clone():uniform(2, 4), x:clone():normal(3, 2), x:bernoulli(0.25), math.random() }
  end
  local first, second = draws(), draws()
  check.equal({ first[1]:mean(), first[2]:std(), first[3]:mean() }, { 3, 2, 0.25 }, 0.05)
  assert(first[1]:equal(second[1]) and first[4] == second[4])
end)

function tests.views_share_their_memory()
  local x = THNN.IntTensor(2, 3)
  x:narrow(2, 2, 2):fill(1)
  x:transpose(1, 2):select(1, 3):add(1)
  holds(x, { { 0, 1, 2 }, { 0, 1, 2 } })
  assert(x:contiguous() == x and not x:t():isContiguous() and x:t():contiguous():isContiguous())
  holds(x:t():reshape(6), { 0, 0, 1, 1, 2, 2 })
  holds(x:sum(2):expandAs(x), { { 3, 3, 3 }, { 3, 3, 3 } })
  check.equal({ x:sum(1):squeeze():size(), x:sum(1):sum(2):squeeze():size() }, { { 3 }, { 1 } })
  THNN.IntTensor():set(x[2]):zero()
  check.equal(x:sum(), 3)
end

function tests.wrong_arguments_change_nothing()
  local x, wide = THNN.IntTensor({ { 1, 2, 3 } }), THNN.DoubleTensor(3)
  check.fails("narrow: cannot take 2 from position 0 of dimension 2", x.narrow, x, 2, 0, 2)
  check.fails("narrow: cannot take 2 from position 3", x.narrow, x, 2, 3, 2)
  check.fails("select: cannot take 1 from position nil", x.select, x, 1)
  check.fails("sum: no dimension 0 among 2", x.sum, x, 0)
  check.fails("max: no dimension 3 among 2", x.max, x, 3)
  check.fails("mul: a torch.IntTensor cannot take 0.5", x.mul, x, 0.5)
  check.fails("mul: too many arguments", x.mul, x, x, 2)
  check.fails("gt: too many arguments", x.gt, x, x, 0)
  check.fails("add: cannot scale a torch.IntTensor by torch.IntTensor", x.add, x, x, x)
  check.fails("cmul: the tensor has 3 elements, but other has 1", x.cmul, x, x[{ 1, { 1 } }])
  check.fails("holds float64", x.cmul, x, wide)
  check.fails("sqrt: a torch.IntTensor has no such operation", x.sqrt, x)
  check.fails("indices must be a tensor of integers", x.index, x, 1, wide)
  check.fails("3", x.index, x, 2, THNN.LongTensor({ 3 }))
  check.fails("set: other must be a torch.IntTensor", x.set, x, wide)
  holds(x, { { 1, 2, 3 } })
end

check.run(tests)
