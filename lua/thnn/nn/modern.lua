-- The layers that Torch7 lacked, where Python's modules take other arguments than their kernels.
local core = require "thnn.core"
local definitions = require "thnn.nn.definitions"
local nn = require "thnn.nn.module"
local values = require "thnn.nn.values"

local define, before_forward = definitions.define, definitions.before_forward

local function fail(module, message, ...)
  core.raise(module.type_name .. ": " .. message:format(...))
end

--- The two numbers in a field, which may also be one number for both.
local function pair(module, field)
  local given = module[field]
  local both = core.is_list(given) and given or { given, given }
  if #both ~= 2 or type(both[1]) ~= "number" or type(both[2]) ~= "number" then
    fail(module, "%s must be a number or a pair, got %s", field, core.describe(given))
  end
  return both[1], both[2]
end

for _, name in ipairs({ "SoftMaxAlong", "LogSoftMaxAlong" }) do
  define(name, "dim=-1")
  before_forward(nn[name], function(self, input)
    self.axis = core.axis_of(self.dim, input:dim(), self.type_name)
  end)
end

local WINDOW = "kW kH dW=1 dH=1 padW=0 padH=padW dilationW=1 dilationH=1"
define("SpatialGroupedConvolution", "nInputPlane nOutputPlane " .. WINDOW .. " groups=1", {
  prepare = function(self)
    local planes, filters, groups = self.nInputPlane, self.nOutputPlane, self.groups
    if groups < 1 or planes % groups ~= 0 or filters % groups ~= 0 then
      fail(self, "%s groups do not divide both %s and %s planes", groups, planes, filters)
    end
  end,
})
before_forward(nn.SpatialGroupedConvolution, function(self)
  self.pad_l, self.pad_r = pair(self, "padW")
  self.pad_t, self.pad_b = pair(self, "padH")
end)

define("SpatialResizeBilinear", "size=nil scale_factor=nil", {
  prepare = function(self)
    if (self.size == nil) == (self.scale_factor == nil) then
      fail(self, "give either a size or a scale_factor")
    end
  end,
})
before_forward(nn.SpatialResizeBilinear, function(self, input)
  if self.size then
    self.scaleH, self.scaleW, self.oheight, self.owidth = 0, 0, pair(self, "size")
  else
    local sizes = input:size()
    self.scaleH, self.scaleW = pair(self, "scale_factor")
    self.oheight = math.floor((sizes[#sizes - 1] or 1) * self.scaleH)
    self.owidth = math.floor((sizes[#sizes] or 1) * self.scaleW)
  end
end)

local NORM = {}

function NORM:prepare()
  self.sizes, self.inputFrameSize = core.is_list(self.shape) and self.shape or { self.shape }, 1
  for place = 1, math.max(#self.sizes, 1) do
    if type(self.sizes[place]) ~= "number" or self.sizes[place] < 1 then
      fail(self, "shape must be a size or a list of sizes, got %s", core.describe(self.shape))
    end
    self.inputFrameSize = self.inputFrameSize * self.sizes[place]
  end
  self.weight, self.bias = self.affine, self.affine and self.bias
end

function NORM:reset()
  for field, start in pairs({ weight = 1, bias = 0 }) do
    self[field] = self[field] and self[field]:resize(self.sizes):fill(start)
  end
  return self
end

--- With the normalised dimensions as one, which is what the kernels take.
local function rows(self, name, tensor)
  local sizes = values.single(self, name, tensor):size()
  local leading = #sizes - #self.sizes
  for place, size in ipairs(self.sizes) do
    if sizes[leading + place] ~= size then
      local found, wanted = table.concat(sizes, ", "), table.concat(self.sizes, ", ")
      fail(self, "%s has the size [%s], not one ending in [%s]", name, found, wanted)
    end
  end
  sizes[leading + 1] = self.inputFrameSize
  return #self.sizes == 1 and tensor or tensor:reshape({ unpack(sizes, 1, leading + 1) })
end

define("LayerNorm", "shape eps=1e-5 affine=true bias=true", NORM)
define("RMSNorm", ("shape eps=%.17g affine=true bias=false"):format(2 ^ -23), NORM)
for _, class in ipairs({ nn.LayerNorm, nn.RMSNorm }) do
  for _, name in ipairs({ "updateOutput", "updateGradInput", "accGradParameters" }) do
    local on_rows = class[name]
    class[name] = function(self, input, gradOutput, scale)
      gradOutput = gradOutput and rows(self, "gradOutput", gradOutput)
      local result = on_rows(self, rows(self, "input", input), gradOutput, scale)
      return result and result:resizeAs(input)
    end
  end
end
