-- x[key]. The CUDA types run on the host build of the CUDA backend.
local check = require "check"
local THNN = require "thnn"

local tests = {}

local function in_every_type(test)
  return function()
    for _, name in ipairs({ "Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double" }) do
      test(THNN[name .. "Tensor"]({ { 1, 2, 3 }, { 4, 5, 6 } }))
      test(THNN["Cuda" .. name:gsub("Float", "") .. "Tensor"]({ { 1, 2, 3 }, { 4, 5, 6 } }))
    end
  end
end

tests.positions_count_from_one_or_from_the_end = in_every_type(function(x)
  check.equal({ x[1][1], x[2][3], x[{ 2, 1 }], x[-1][-2], x[{ 1LL, -3 }] }, { 1, 6, 4, 5, 1 })
  x[1][2] = 7
  x[{ -1, 1 }] = 8
  check.equal(x:totable(), { { 1, 7, 3 }, { 8, 5, 6 } })
  x[1] = 9
  check.equal(x:totable(), { { 9, 9, 9 }, { 8, 5, 6 } })
  check.equal(rawget(x, 1), nil)
end)

tests.ranges_give_views = in_every_type(function(x)
  check.equal(x[{}]:totable(), x:totable())
  check.equal(x[{ 2 }]:totable(), { 4, 5, 6 })
  check.equal(x[{ { 2 }, { 1, -2 } }]:totable(), { { 4, 5 } })
  local column = x[{ {}, 2 }]
  check.equal({ column:type(), column:totable(), column[2] }, { x:type(), { 2, 5 }, 5 })
  column[2] = 0
  x[{ 1, { 2, 3 } }]:fill(7)
  check.equal(x:totable(), { { 1, 7, 7 }, { 4, 0, 6 } })
end)

tests.a_tensor_with_as_many_elements_is_copied = in_every_type(function(x)
  x[{ {}, { 2, 3 } }] = x[{ {}, { 1, 2 } }]
  x[{ {}, 1 }] = THNN.DoubleTensor({ { 8, 9 } })
  x[{ 1, 3 }] = THNN.IntTensor({ 7 })
  check.equal(x:totable(), { { 8, 1, 7 }, { 9, 4, 5 } })
end)

tests.masks_pick_in_row_major_order = in_every_type(function(x)
  local part, mask = x[{ {}, { 2, 3 } }], THNN.ByteTensor({ { 0, 1 }, { 1, 0 } })
  check.equal({ part[mask]:type(), part[mask]:totable() }, { x:type(), { 3, 5 } })
  check.equal(x[THNN.ByteTensor(6)]:size(), { 0 })
  part[mask] = 0
  check.equal(x:totable(), { { 1, 2, 0 }, { 4, 0, 6 } })
  part[mask:cudaByte()] = THNN.DoubleTensor({ 8, 9 })
  check.equal(x:totable(), { { 1, 2, 8 }, { 4, 9, 6 } })
end)

tests.masks_take_every_rank_and_an_empty_choice = in_every_type(function(x)
  x[THNN.ByteTensor(6)] = THNN.DoubleTensor()
  x[THNN.ByteTensor({ 0, 0, 0, 1, 1, 0 })] = x[{ {}, 3 }]
  check.equal(x:totable(), { { 1, 2, 3 }, { 3, 6, 6 } })
  local one, all = x[{ { 1 }, 2 }]:view({}), THNN.ByteTensor({ 1 })
  one[all] = THNN.IntTensor({ 9 })
  check.equal({ one[all]:totable(), x[1][2] }, { { 9 }, 9 })
  check.equal(x.new()[THNN.ByteTensor()]:size(), { 0 })
end)

tests.parts_can_be_added_to = in_every_type(function(x)
  x[{ {}, { 2, 3 } }]:add(2, x[{ {}, { 1, 2 } }]):add(-1, THNN.IntTensor(2, 2):fill(1))
  check.equal(x:totable(), { { 1, 3, 6 }, { 4, 12, 15 } })
  check.fails("the tensor has 6 elements, but other has 3", x.add, x, 1, x[1])
  check.fails("cannot see 4 row-major elements as [2, 2]", x.view, x[{ {}, { 2, 3 } }], 2, 2)
end)

function tests.a_mask_may_be_strided_or_overlap_its_tensor()
  local x = THNN.ByteTensor({ { 1, 0 }, { 0, 1 }, { 0, 0 } })
  check.equal(THNN.IntTensor({ 4, 5, 6 })[x[{ {}, 2 }]]:totable(), { 5 })
  x = THNN.ByteTensor(200)
  x[1] = 1
  x[{ { 2, -1 } }][x[{ { 1, -2 } }]] = 1
  x[{ { 65, -1 } }][x[{ { 1, -65 } }]] = 1
  check.equal(x[x]:size(), { 4 })
  x[x] = 0
  check.equal(x[x]:size(), { 0 })
end

function tests.methods_follow_a_tensor_to_its_device()
  THNN.cuda.setDevice(1)
  local x, mask = THNN.CudaTensor({ 1, 2 }), THNN.ByteTensor({ 0, 1 })
  THNN.cuda.setDevice(0)
  x[mask] = THNN.CudaTensor({ 5 })
  x:add(1, x):add(1, THNN.CudaTensor({ 1, 1 }))
  check.equal({ x:totable(), x[mask]:totable(), x[mask]:getDevice() }, { { 3, 11 }, { 11 }, 1 })
end

function tests.the_output_of_a_call_in_place_keeps_its_memory()
  local input, output = THNN.FloatTensor({ -1, 2 }), THNN.FloatTensor()
  input.THNN.Threshold_updateOutput(input, output, 0, 0, true)
  output:add(1, output)
  check.equal(input:totable(), { 0, 4 })
  output:fill(3)[THNN.ByteTensor({ 1, 0 })] = 7
  check.equal(input:totable(), { 7, 3 })
end

function tests.long_elements_keep_all_their_bits()
  local x, large = THNN.LongTensor(1), 2LL ^ 60 + 1
  x[1] = large
  check.equal(x[1], large)
end

function tests.a_slice_outlives_its_tensor_and_goes_to_kernels()
  local column = THNN.FloatTensor({ { -1, 2 }, { -3, 4 } })[{ {}, 1 }]
  collectgarbage()
  column.THNN.Abs_updateOutput(column, column)
  check.equal(column:totable(), { 1, 3 })
end

function tests.strings_are_fields()
  local x = THNN.FloatTensor(1)
  check.equal(x.label, nil)
  x.label = "a"
  check.equal(x.label, "a")
end

function tests.bad_keys_are_errors_that_write_nothing()
  local x = THNN.FloatTensor(2, 3)
  local function read(key)
    return x[key]
  end
  local function write(key, value)
    x[key] = value
  end
  for text, key in pairs({
    ["0 is outside dimension 1, which runs from 1 to 2"] = 0,
    ["-3 is outside dimension 1"] = -3,
    ["4 is outside dimension 2"] = { 1, { 2, 4 } },
    ["a whole number, got 1.5"] = 1.5,
    ["a whole number, got true"] = true,
    ["a whole number, got a string"] = { "1" },
    ["a whole number, got torch.LongTensor"] = { THNN.LongTensor({ 1 }) },
    ["names 3 dimensions, but the tensor has 2"] = { 1, 1, 1 },
    ["no nil"] = { nil, 2 },
    ["no named field"] = { { first = 1 } },
    ["at most 2 entries, got 3"] = { { 1, 2, 1 } },
    ["from 2 to 1 of dimension 1 runs backwards"] = { { 2, 1 } },
    ["a mask of bytes, got a torch.LongTensor"] = THNN.LongTensor(2, 3),
    ["the mask has 2 elements, but the tensor has 6"] = THNN.ByteTensor(2),
    ["only 0 and 1, got 2"] = THNN.ByteTensor({ 1, 1, 1, 1, 1, 2 }),
  }) do
    check.fails(text, read, key)
    check.fails(text, write, key, 1)
  end
  check.fails("cannot hold nil", write, 1, nil)
  check.fails("cannot hold a table", write, 1, { 1, 2, 3 })
  check.fails("names 3 elements, but the value has 2", write, 1, THNN.FloatTensor({ 1, 2 }))
  check.fails("names 0 elements, but the value has 6", write, THNN.ByteTensor(6), x)
  check.equal(x:totable(), { { 0, 0, 0 }, { 0, 0, 0 } })
  x = THNN.ByteTensor(1)
  check.fails("a torch.ByteTensor cannot hold 256", write, 1, 256)
end

check.run(tests)
