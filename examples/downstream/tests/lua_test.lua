require "llm"
local FloatTensor = require("thnn.tensor").FloatTensor

local input, output, scale = FloatTensor({ 3, -3 }), FloatTensor(), FloatTensor()
input.llm.rms_norm(input, FloatTensor({ 1, 2 }), output, scale, 7)
local values = output:totable()
assert(values[1] == 0.75 and values[2] == -1.5)

local ok, message = pcall(input.llm.rms_norm, input, FloatTensor({ 1 }), output, scale, 7)
assert(not ok and message:find("weight has n = 1", 1, true), message)
