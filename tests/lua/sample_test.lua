-- A generated module for a library other than THNN.
local ffi = require "ffi"
local check = require "check"
local tensor = require "thnn.tensor"
local sample = require "sample"

local tests = {}

function tests.missing_kernels_are_listed_and_the_rest_load()
  local missing = "SAMPLE_Shortshift SAMPLE_Shortfirst SAMPLE_Shortend SAMPLE_Shortrepeat"
  check.equal(table.concat(sample.missing, " "), missing)
  check.equal(sample.kernels["torch.ShortTensor"], nil)
  check.equal(sample.unavailable["torch.ShortTensor"], "libSAMPLE.so has none")
  assert(tensor.FloatTensor().SAMPLE.rows and not tensor.LongTensor().SAMPLE.rows)
end

function tests.scalars_and_results_follow_the_element_type()
  local function shifted(input, step)
    local output = input.new()
    input.SAMPLE.shift(input, output, step)
    return output.SAMPLE.first(output)
  end
  check.equal(shifted(tensor.HalfTensor({ 1 }), 0.5), 1.5)
  check.equal(shifted(tensor.ByteTensor({ 1 }), 254), 255)
  check.equal(shifted(tensor.LongTensor({ 1 }), 2LL ^ 60), 2LL ^ 60 + 1)
  for _, step in ipairs({ 256, -1, 0.5, 0 / 0, "1", true, 256LL }) do
    local text = "shift: step must be a whole number that fits uint8_t"
    check.fails(text, shifted, tensor.ByteTensor({ 1 }), step)
  end
  check.fails("fits int64_t", shifted, tensor.LongTensor({ 1 }), 2ULL ^ 63)
end

function tests.keywords_work_as_names()
  local kernels = sample.kernels["torch.FloatTensor"]
  check.equal(kernels["end"](tensor.FloatTensor(1), 2, 3, 4, 5, 6, true), 1234561)
  check.equal(kernels.end_(nil, 2, 3, 4, 5, 0, false), 234500)
  check.fails("end: nil must be true or false, got 1", kernels.end_, nil, 2, 3, 4, 5, 0, 1)
end

function tests.pointers_come_from_the_ffi()
  local peek = sample.kernels["torch.LongTensor"].peek
  check.equal({ peek(ffi.new("int64_t[1]", 6)), peek(nil) }, { 6, -1 })
  local text = "peek: value must be FFI data that converts to const int64_t*"
  check.fails(text, peek, ffi.new("float[1]"))
  check.fails("got 6", peek, 6)
end

function tests.a_returned_tensor_is_owned()
  local kernels = sample.kernels["torch.HalfTensor"]
  local result = kernels.repeat_(1.5, 2)
  check.equal({ result:type(), result:totable() }, { "torch.HalfTensor", { 1.5, 1.5 } })
  check.fails("repeat: ", kernels.repeat_, 1.5, -1)
end

check.run(tests)
