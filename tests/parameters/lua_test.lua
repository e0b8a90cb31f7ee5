local check = require "check"
local par = require "par"
local tensor = require "thnn.tensor"

local tests = {}

for column, rounded in pairs({ Float = { 257, 2049 }, Half = { 257, 2048 }, BFloat16 = { 256, 2048 } }) do
  tests[column] = function()
    local new = tensor[column .. "Tensor"]
    local x, y = new({ 1, 3, 2 }), new()
    local kernels = x.par
    kernels.affine(x, y)
    check.equal(y:totable(), { -15.75, -15.25, -15.5 })
    kernels.affine(new({ 256, 2048 }), y, 1, 1, false)
    check.equal(y:totable(), rounded)
    kernels.fold(x, y)
    check.equal(y:totable(), { 1, 3, 3 })
    kernels.fold(x, y, par.Mode.Sum)
    check.equal(y:totable(), { 1, 4, 6 })
    check.equal(kernels.bytes(x), kernels.bytes(x, 'a"\\*/\né??/ */ é'))
    kernels.pick(x, { 2, 0LL }, y)
    check.equal(y:totable(), { 2, 1 })
    kernels.stack({ x, x:cdata() }, y)
    check.equal(y:totable(), { { 1, 3, 2 }, { 1, 3, 2 } })
    check.equal({ kernels.count(x), kernels.count(x, { y }, {}) }, { 3, 9 })
    kernels.gather(x, tensor.IntTensor({ 1 }), y, tensor.LongTensor())
    check.equal(y:totable(), { 3 })
  end
end

function tests.refusals()
  local x, y = tensor.FloatTensor({ 1 }), tensor.FloatTensor()
  check.fails("mode is 2, expected Mode (Sum = 0", x.par.fold, x, y, 2)
  check.fails("text must be a string with no zero byte", x.par.bytes, x, "a\0")
  check.fails("places[2] must be a whole number", x.par.pick, x, { 0, 0.5 }, y)
  check.fails("xs must be a table, got torch.FloatTensor", x.par.stack, x, y)
  check.fails("xs[2] must be a torch.FloatTensor", x.par.stack, { x, x:double() }, y)
  check.fails("must be a torch.LongTensor or a torch.IntTensor", x.par.gather, x, x, y, y)
  check.fails("lua_test.lua", function()
    x.par.affine(x, y, "1")
  end)
end

function tests.plain_functions()
  local x, y = tensor.FloatTensor({ 1, 2 }), tensor.FloatTensor()
  check.equal(x.par.twice(x, y), 2)
  check.equal(y:totable(), { 4, 2 })
end

check.run(tests)
