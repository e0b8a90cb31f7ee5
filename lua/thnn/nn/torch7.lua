-- What no mark says of Torch7's modules: their arguments, their defaults and how they start.
local THNN = require "thnn"
local core = require "thnn.core"
local definitions = require "thnn.nn.definitions"
local nn = require "thnn.nn.module"
local values = require "thnn.nn.values"

local define, before_forward = definitions.define, definitions.before_forward

-- Activations

define("Threshold", "threshold=1e-6 val=0")
define("ReLU", "", { kernel = "Threshold", threshold = 0, val = 0 })
define("HardTanh", "min_val=-1 max_val=1")
define("ReLU6", "", { kernel = "HardTanh", min_val = 0, max_val = 6 })
define("HardShrink SoftShrink", "lambda=0.5")
define("Sqrt", "eps=0")
define("ELU", "alpha=1")
define("SoftPlus", "beta=1", { threshold = 20 })
define("RReLU", ("lower=0.125 upper=%.17g"):format(1 / 3))
define("LeakyReLU", "negval=0.01", {
  prepare = function(self) -- LeakyReLU(true) asks to work in place
    self.negval = type(self.negval) == "boolean" and self.arguments[1].default or self.negval
  end,
})
define("PReLU", "nOutputPlane=0", {
  reset = function(self)
    self.weight:fill(0.25)
    return self
  end,
})
for _, name in ipairs({ "GatedLinear", "GatedLinearUnit" }) do
  define(name, "dimension=-1", { kernel = "GatedLinear" })
  before_forward(nn[name], function(self, input)
    self.axis = core.axis_of(self.dimension, input:dim(), self.type_name)
  end)
end

-- Linear maps

--- The members of a class whose fan-in is the product of those fields.
local function fan_in(fields)
  return {
    fanIn = function(self)
      local product = 1
      for field in fields:gmatch("%S+") do
        product = product * self[field]
      end
      return product
    end,
  }
end

define("Linear", "inputSize outputSize bias=true")
define("TemporalConvolution", "inputFrameSize outputFrameSize kW dW=1")
define("TemporalSubSampling", "inputFrameSize kW dW=1", fan_in("kW"))
local ROWS = "inputFrameSize kW dW=1 featFirst=false padW=0"
define("TemporalRowConvolution", ROWS, fan_in("inputFrameSize kW"))

local SPATIAL = "nInputPlane nOutputPlane kW kH dW=1 dH=1 padW=0"
local DILATION, ADJUSTMENT = " dilationW=1 dilationH=1", " adjW=0 adjH=0"
local TRANSPOSED = fan_in("nInputPlane kW kH")
local MM = { kernel = "SpatialConvolutionMM" }
define("SpatialConvolution SpatialConvolutionMM", SPATIAL .. " padH=padW", MM)
define("SpatialDepthWiseConvolution", SPATIAL .. " padH=padW")
define("SpatialDilatedConvolution", SPATIAL .. " padH=padW" .. DILATION)
define("SpatialFullConvolution", SPATIAL .. " padH=0" .. ADJUSTMENT, TRANSPOSED)
define("SpatialFullDilatedConvolution", SPATIAL .. " padH=0" .. DILATION .. ADJUSTMENT, TRANSPOSED)
define("SpatialSubSampling", "nInputPlane kW kH dW=1 dH=1", fan_in("kW kH"))

local LOCAL = fan_in("nInputPlane kW kH")
function LOCAL:prepare()
  self.owidth = math.floor((self.iW + 2 * self.padW - self.kW) / self.dW) + 1
  self.oheight = math.floor((self.iH + 2 * self.padH - self.kH) / self.dH) + 1
end
local SIZED = "nInputPlane nOutputPlane iW iH kW kH dW=1 dH=1 padW=0 padH=padW"
define("SpatialConvolutionLocal", SIZED, LOCAL)

local MAP = { by_fields = true }
function MAP:prepare()
  local given = self.connTable
  local is_matrix = core.is_tensor(given) and given:dim() == 2
  if not (is_matrix and given:size(2) == 2 and given:min() >= 0) then
    core.raise(self.type_name .. ": connTable must have rows of two planes, which count from 0")
  end
  self.planePairs = values.whole_numbers(self, given, "Long", self.type_name .. ": connTable")
  self.connections = given:size(1)
  self.nInputPlane, self.nOutputPlane = unpack(given:max(1):add(1)[1]:totable())
end
function MAP:fanIn()
  return self.kW * self.kH * self.connections / self.nOutputPlane
end
for _, name in ipairs({ "SpatialConvolutionMap", "SpatialFullConvolutionMap" }) do
  define(name, "connTable kW kH dW=1 dH=1", MAP)
  before_forward(nn[name], function(self) -- the kernels take the table as reals
    if not self.connTable:typeAs(self.planePairs):equal(self.planePairs) then
      core.raise(("%s: a %s rounds connTable"):format(self.type_name, self.tensor_type))
    end
  end)
end

local VOLUMETRIC = "nInputPlane nOutputPlane kT kW kH dT=1 dW=1 dH=1 padT=0"
local PLAIN, FULL = VOLUMETRIC .. " padW=padT padH=padW", VOLUMETRIC .. " padW=0 padH=0"
DILATION, ADJUSTMENT = " dilationT=1" .. DILATION, " adjT=0" .. ADJUSTMENT
TRANSPOSED = fan_in("nInputPlane kT kW kH")
define("VolumetricConvolution VolumetricConvolutionMM", PLAIN)
define("VolumetricDilatedConvolution", PLAIN .. DILATION)
define("VolumetricFullConvolution", FULL .. ADJUSTMENT, TRANSPOSED)
define("VolumetricFullDilatedConvolution", FULL .. DILATION .. ADJUSTMENT, TRANSPOSED)

-- Pooling and resampling

local function setter(field, value)
  return function(self)
    self[field] = value
    return self
  end
end

local MAXIMUM = { ceil_mode = false, ceil = setter("ceil_mode", true) }
MAXIMUM.floor = setter("ceil_mode", false)
local MEAN = { count_include_pad = true, setCountIncludePad = setter("count_include_pad", true) }
MEAN.setCountExcludePad = setter("count_include_pad", false)
for key, member in pairs(MAXIMUM) do
  MEAN[key] = member
end

local PLANES = "kW kH dW=kW dH=kH padW=0 padH=0"
local VOLUMES = "kT kW kH dT=kT dW=kW dH=kH padT=0 padW=0 padH=0"
define("TemporalMaxPooling", "kW dW=kW")
define("SpatialMaxPooling", PLANES, MAXIMUM)
define("SpatialDilatedMaxPooling", PLANES .. " dilationW=1 dilationH=1", MAXIMUM)
define("SpatialAveragePooling", "kW kH dW=1 dH=1 padW=0 padH=0", MEAN)
define("VolumetricMaxPooling", VOLUMES, MAXIMUM)
define("VolumetricDilatedMaxPooling", VOLUMES .. DILATION, MAXIMUM)
define("VolumetricAveragePooling", VOLUMES, MEAN)
define("FeatureLPPooling", "width stride power batch_mode=false")
local SIDES = "pad_l pad_r=pad_l pad_t=pad_l pad_b=pad_l"
define("SpatialReflectionPadding SpatialReplicationPadding", SIDES)
local FACES = "pleft pright=pleft ptop=pleft pbottom=pleft pfront=pleft pback=pleft"
define("VolumetricReplicationPadding", FACES)

--- Sets fields to the last of the sizes, or to those times a factor.
local function take_sizes(self, fields, sizes, factor)
  for place, field in ipairs(fields) do
    self[field] = (sizes[#sizes - #fields + place] or 0) * (factor or 1)
  end
end

--- `fields` get the size of the pooling's input, and `settings` are the pooling's too.
local function define_unpooling(prefix, fields, settings)
  local Pooling, name = nn[prefix .. "MaxPooling"], prefix .. "MaxUnpooling"
  before_forward(Pooling, function(self, input)
    self.inputSizes = input:size()
  end)
  define(name, "pooling", { by_fields = true })
  before_forward(nn[name], function(self)
    local pooling = self.pooling
    if getmetatable(pooling) ~= Pooling or not pooling.inputSizes then
      core.raise(("nn.%s: pooling must be an %s that has run"):format(name, Pooling.type_name))
    end
    take_sizes(self, fields, pooling.inputSizes)
    for field in settings:gmatch("%S+") do
      self[field] = pooling[field]
    end
    -- The pooling may run again before the backward call.
    self.indices = values.buffer(self.indices, pooling.indices):copy(pooling.indices)
  end)
end

define_unpooling("Spatial", { "oheight", "owidth" }, "")
define_unpooling("Volumetric", { "oT", "oH", "oW" }, "dT dW dH padT padW padH")

--- `axes` names the input's last dimensions. An output size below 1 is a ratio.
local function define_fractional(prefix, signature, axes)
  local name = prefix .. "FractionalMaxPooling"
  define(name, signature, { by_fields = true })
  before_forward(nn[name], function(self, input)
    local sizes = input:size()
    local planes = #sizes - #axes
    for place, axis in ipairs(axes) do
      local size = self["out" .. axis]
      self["output" .. axis] = size < 1 and math.floor(size * (sizes[planes + place] or 0)) or size
    end
    local shape = { sizes[planes - 1] or 1, sizes[planes] or 1, #axes }
    self.randomSamples = values.buffer(self.randomSamples, input, shape):uniform()
  end)
end

define_fractional("Spatial", "poolSizeW poolSizeH outW outH", { "H", "W" })
define_fractional("Volumetric", "poolSizeT poolSizeW poolSizeH outT outW outH", { "H", "W", "T" })

for name, fields in pairs({
  SpatialUpSamplingBilinear = { "oheight", "owidth" },
  VolumetricUpSamplingTrilinear = { "odepth", "oheight", "owidth" },
}) do
  define(name, ("scale_factor=nil %s=nil"):format(table.concat(fields, "=nil ")), {
    prepare = function(self)
      for _, field in ipairs(fields) do
        if (self.scale_factor == nil) == (self[field] == nil) then
          local sizes = table.concat(fields, " = ..., ")
          core.raise(("nn.%s takes a factor, or { %s = ... }"):format(name, sizes))
        end
      end
    end,
  })
  before_forward(nn[name], function(self, input)
    if self.scale_factor then
      take_sizes(self, fields, input:size(), self.scale_factor)
    end
  end)
end

-- Normalisation

define("SpatialCrossMapLRN", "size alpha=1e-4 beta=0.75 k=1")

for prefix, rank in pairs({ [""] = 2, Spatial = 4, Volumetric = 5 }) do
  define(prefix .. "BatchNormalization", "nOutput eps=1e-5 momentum=0.1 affine=true", {
    kernel = "BatchNormalization",
    prepare = function(self)
      self.weight, self.bias = self.affine, self.affine
    end,
    reset = function(self)
      self:draw("weight", math.random)
      if self.bias then
        self.bias:zero()
      end
      self.running_mean:zero()
      self.running_var:fill(1)
      return self
    end,
  })
  before_forward(nn[prefix .. "BatchNormalization"], function(self, input)
    if input:dim() ~= rank then
      local message = "%s: input must have %d dimensions, got %d"
      core.raise(message:format(self.type_name, rank, input:dim()))
    end
  end)
end

-- Embeddings

--- The rows of `weight` at a vector or a matrix of indices, which count from 0.
local LookupTable =
  nn.class("LookupTable", nn.Module, "nIndex nOutput paddingValue=-1 maxNorm=nil normType=2")

function LookupTable:complete()
  self.weight = THNN.DoubleTensor(self.nIndex, self.nOutput)
  self.gradWeight, self.count = self.weight:clone(), THNN.IntTensor()
  self:reset()
end

function LookupTable:reset(stdv)
  self:draw("weight", function()
    local radius = math.sqrt(-2 * math.log(1 - math.random()))
    return (stdv or 1) * radius * math.cos(2 * math.pi * math.random())
  end)
  return self
end

LookupTable.scaleGradByFreq = setter("shouldScaleGradByFreq", true)

define("LookupTableBag", "rows width mode=0", { reset = LookupTable.reset })

local function rows_of(self, input)
  local rows = values.whole_numbers(self, input, "Long", "nn.LookupTable: input")
  if values.single(self, "input", rows):dim() < 1 or rows:dim() > 2 then
    core.raise(("nn.LookupTable: input must have 1 or 2 dimensions, got %d"):format(rows:dim()))
  end
  return rows
end

function LookupTable:updateOutput(input)
  local rows = rows_of(self, input)
  local flat, sizes = rows:reshape(-1), rows:size()
  if flat:min() < 0 or flat:max() >= self.nIndex then
    local message = "nn.LookupTable: indices count from 0 to %d, but run from %s to %s"
    core.raise(message:format(self.nIndex - 1, flat:min(), flat:max()))
  end
  if self.maxNorm then
    self:kernels().LookupTable_renorm(flat:clone(), self.weight, self.maxNorm, self.normType)
  end
  sizes[#sizes + 1] = self.nOutput
  self.output = self.weight:index(1, flat):view(sizes)
  return self.output
end

function LookupTable:updateGradInput(input)
  self.gradInput = values.zeros(self, self.gradInput, rows_of(self, input))
  return self.gradInput
end

function LookupTable:accGradParameters(input, gradOutput, scale)
  self:kernels().LookupTable_accGradParameters(
    rows_of(self, input), gradOutput, self.gradWeight, self.count, nil, nil,
    self.shouldScaleGradByFreq == true, self.paddingValue, scale or 1
  )
end

-- Criteria

local MEANS = [[AbsCriterion DistKLDivCriterion MSECriterion MultiLabelMarginCriterion
  SmoothL1Criterion SoftMarginCriterion]]
define(MEANS, "sizeAverage=true")
define("MarginCriterion", "margin=1 sizeAverage=true")
define("MultiMarginCriterion", "p=1 weights=nil margin=1 sizeAverage=true")
define("BCECriterion SpatialClassNLLCriterion", "weights=nil sizeAverage=true")
define("ClassNLLCriterion", "weights=nil sizeAverage=true ignoreIndex=-100")

--- LogSoftMax followed by ClassNLLCriterion. As in Torch7, the settings are the fields of `nll`.
local CrossEntropy = nn.class("CrossEntropyCriterion", nn.Criterion)

function CrossEntropy:init(...)
  self.lsm, self.nll = nn.LogSoftMax(), nn.ClassNLLCriterion(...)
  self.modules = { self.lsm, self.nll }
end

function CrossEntropy:updateOutput(input, target)
  self.output = self.nll:updateOutput(self.lsm:forward(input), target)
  return self.output
end

function CrossEntropy:updateGradInput(input, target)
  self.gradInput = self.lsm:backward(input, self.nll:backward(self.lsm.output, target))
  return self.gradInput
end
