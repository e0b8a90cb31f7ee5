local check = require "check"
local tensor = require "thnn.tensor"

local tests = {}

function tests.tables_make_the_round_trip_in_every_type()
  local values = { { 1, 2, 3 }, { 4, 5, 127 } }
  for _, name in ipairs({ "Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double" }) do
    local t = tensor[name .. "Tensor"](values)
    check.equal(t:type(), "torch." .. name .. "Tensor")
    check.equal({ t:size(), t:size(2), t:dim() }, { { 2, 3 }, 3, 2 })
    check.equal(t:totable(), values)
    check.equal(t:double():totable(), values)
  end
end

function tests.constructors_take_nothing_sizes_or_a_tensor()
  check.equal(tensor.FloatTensor():size(), { 0 })
  check.equal(tensor.FloatTensor({ {}, {} }):size(), { 2, 0 })
  check.equal(tensor.IntTensor(1, 2):totable(), { { 0, 0 } })
  local source = tensor.DoubleTensor({ 1.5 })
  local copy = tensor.DoubleTensor(source)
  source:fill(2)
  check.equal(copy:item(), 1.5)
end

function tests.long_values_keep_all_their_bits()
  local large = 2LL ^ 60 + 1
  check.equal(tensor.LongTensor({ large, -3 }):totable(), { large, -3 })
  check.equal(tensor.LongTensor(1):fill(large):item(), large)
end

function tests.conversions_round_as_the_type_does()
  check.equal(tensor.DoubleTensor({ 0.1, 70000 }):half():totable(), { 0.0999755859375, math.huge })
  check.equal(tensor.FloatTensor({ -1.9, 2.9 }):int():totable(), { -1, 2 })
  local t = tensor.FloatTensor(1)
  assert(t:float() == t)
end

function tests.bad_tables_name_the_entry()
  local ragged = { { 1, 2 }, { 3 } }
  check.fails("entry [2] must be a table of 2 entries, got 1", tensor.FloatTensor, ragged)
  check.fails("entry [2] must be a table of 1 entries, got 3", tensor.FloatTensor, { { 1 }, 3 })
  check.fails("entry [1][2] must be a number, got a string", tensor.FloatTensor, { { 1, "2" } })
  check.fails("entry [1] must be a whole number that fits uint8_t", tensor.ByteTensor, { 256 })
  check.fails("got 0.5", tensor.LongTensor, { 0.5 })
  local row = tensor.FloatTensor(2)
  check.fails("entry [1] must be a number, got torch.FloatTensor", tensor.FloatTensor, { row, row })
  local cycle = {}
  cycle[1] = cycle
  check.fails("at most 16 dimensions", tensor.FloatTensor, cycle)
end

function tests.bad_sizes_and_arguments_are_errors()
  local t = tensor.FloatTensor(2, 3)
  check.fails("a size must be a whole number from 0 up, got -1", tensor.FloatTensor, -1)
  check.fails("64 bits", tensor.FloatTensor, 2 ^ 40, 2 ^ 40)
  check.fails("no dimension 3 among 2", t.size, t, 3)
  check.fails("cannot copy shape [3] into shape [2, 3]", t.copy, t, tensor.FloatTensor(3))
  check.fails("copy: source must be a tensor, got a table", t.copy, t, { 1 })
  check.fails("cannot see 6 row-major elements as [4, 1]", t.view, t, 4, -1)
  check.fails("there is no tensor type torch.Tensor", t.type, t, "torch.Tensor")
  check.fails("item: the tensor has 6 elements", t.item, t)
end

function tests.a_view_shares_and_outlives_its_source()
  local source = tensor.FloatTensor({ 1, 2, 3, 4 })
  local view = source:view(-1, 2)
  source:data()[3] = 9
  source = nil
  collectgarbage()
  check.equal(view:totable(), { { 1, 2 }, { 3, 9 } })
end

function tests.add_scales_its_argument()
  local sum = tensor.FloatTensor({ 1, 2 }):add(-0.5, tensor.DoubleTensor({ 4, 8 }))
  check.equal(sum:totable(), { -1, -2 })
end

function tests.tensors_print()
  local small = tensor.FloatTensor({ { 1, 2.5 } })
  check.equal(tostring(small), "torch.FloatTensor of size [1, 2] {{1, 2.5}}")
  check.equal(tostring(tensor.IntTensor(11, 10)), "torch.IntTensor of size [11, 10]")
end

function tests.large_tensors_are_collected_without_being_asked()
  local alive = setmetatable({}, { __mode = "k" })
  for _ = 1, 200 do
    alive[tensor.ByteTensor(2 ^ 20)] = true
  end
  local count = 0
  for _ in pairs(alive) do
    count = count + 1
  end
  assert(count < 20, count .. " of 200 tensors are still held")
end

function tests.cuda_without_its_library_says_why()
  local t = tensor.FloatTensor(1)
  check.fails("CUDA", t.cuda, t)
end

check.run(tests)
