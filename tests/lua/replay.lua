-- Replays the recorded cases that test_programs.py has written as Lua, on one tensor type.
local check = require "check"
local THNN = require "thnn"

local type_name, tolerance = arg[2], tonumber(arg[3])
local kernels = assert(THNN.kernels[type_name], THNN.unavailable[type_name])
local cuda = type_name:find("Cuda") and "Cuda" or ""

local function make(array)
  local wanted = array.kind == "real" and type_name or ("torch.%s%sTensor"):format(cuda, array.kind)
  local values = THNN.DoubleTensor(array.values):view(array.sizes)
  return THNN.DoubleTensor(values):type(wanted) -- a copy, since a view cannot be resized
end

local function replay(case)
  local tensors = {}
  for name, array in pairs(case.tensors) do
    tensors[name] = make(array)
  end
  for _, call in ipairs(case.calls) do
    local function run()
      local arguments = {}
      for place = 1, call.count do
        local value = call.args[place]
        if value == "generator" then
          value = THNN.Generator(1)
        elseif type(value) == "string" then
          value = tensors[value:sub(2)]
        end
        arguments[place] = value
      end
      kernels[call.fn](unpack(arguments, 1, call.count))
      if cuda ~= "" then
        THNN.cuda.synchronize()
      end
    end
    if call.error then
      return check.fails(call.fn .. ": ", run)
    end
    run()
    for name, want in pairs(call.expect) do
      check.equal(tensors[name]:size(), want.sizes)
      local got = tensors[name]:clone():view(-1):totable()
      check.equal(got, want.values, want.kind == "real" and tolerance or nil)
    end
  end
end

local tests = {}
for id, load_case in pairs(dofile(arg[1])) do
  tests[id] = function()
    replay(load_case())
  end
end
check.run(tests)
