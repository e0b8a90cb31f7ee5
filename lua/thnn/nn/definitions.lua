-- Defines a module whose arguments are not its kernel's.
local THNN = require "thnn"
local arguments = require "thnn.nn.arguments"
local define_layer = require "thnn.nn.layer"
local marks = require "thnn.nn.marks"
local values = require "thnn.nn.values"

local definitions = {}

local families = marks.families(THNN.marks)

-- Torch7's fields, for the header's axes and parameters.
local FIELDS = {
  planes = "nInputPlane", filters = "nOutputPlane", multiplier = "nOutputPlane",
  inputs = "inputSize", outputs = "outputSize", channels = "nOutput", features = "inputFrameSize",
  pT = "padT", pW = "padW", pH = "padH", aT = "adjT", aW = "adjW", aH = "adjH",
  ceilMode = "ceil_mode", batchMode = "batch_mode", ignore_index = "ignoreIndex",
  outputDepth = "odepth", outputHeight = "oheight", outputWidth = "owidth",
  inputHeight = "iH", inputWidth = "iW", dim = "axis",
}

--- Defines each of the names. `members` go into the class, and may name its `kernel`.
function definitions.define(names, signature, members)
  members = members or {}
  for name in names:gmatch("%S+") do
    local family = families[(members.kernel or name) .. "_updateOutput"]
    local class = define_layer(name, marks.read(family, FIELDS, members.by_fields))
    class.arguments = arguments.parse(signature)
    for key, member in pairs(members) do
      class[key] = member
    end
  end
end

--- Runs a function ahead of each forward call of a class.
function definitions.before_forward(class, prepare)
  local updateOutput = class.updateOutput
  function class:updateOutput(input)
    prepare(self, values.single(self, "input", input))
    return updateOutput(self, input)
  end
end

return definitions
