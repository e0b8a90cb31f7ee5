-- In the order of the numbers that they return.
local MODULES = { "pa._kernels", "pb._kernels", "other.pa._kernels", "tk", "m", "z", "TH", "THNN" }
local KERNELS = { "from_template", "from_function", "from_static" }
local x = require("thnn.tensor").IntTensor()

for number, name in ipairs(MODULES) do
  local kernels = require(name).kernels["torch.IntTensor"]
  for _, kernel in ipairs(KERNELS) do
    assert(kernels[kernel]() == number, name .. " ran another extension's " .. kernel)
  end
end

-- A tensor knows a module by its base name, which here stands for three.
local ok, message = pcall(x._kernels.from_template)
assert(not ok and message:find("_kernels.from_template is in several modules", 1, true), message)

-- One module under two names is no clash.
require "tests.extensions.tk"
assert(x.tk.from_template() == 4)

local THNN = require "thnn"
local input, output = THNN.FloatTensor({ -2 }), THNN.FloatTensor()
input.THNN.Abs_updateOutput(input, output)
assert(output:item() == 2)

-- Away from its library, a module searches package.cpath, and takes nothing from a namesake.
local source = assert(io.open("tests/extensions/pb/_kernels.lua")):read("*a")
local function load_with(folder)
  package.cpath = "tests/extensions/" .. folder .. "/?.so"
  return assert(load(source))()
end
assert(load_with("pb").kernels["torch.IntTensor"].from_template() == 2)
local mismatched = load_with("pa")
assert(next(mismatched.kernels) == nil and #mismatched.missing == #KERNELS)
