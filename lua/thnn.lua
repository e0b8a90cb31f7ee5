-- THNN for LuaJIT: the kernels, tensors, random state, threads and devices. See docs/lua.md.
local ffi = require "ffi"
local binding = require "thnn.binding"
local core = require "thnn.core"
local is = require "thnn.parameters"
local tensor = require "thnn.tensor"

local TH = core.TH
local THNN = require "thnn.generated"

THNN.getState = binding.getState
for name, value in pairs(tensor) do
  if name:match("Tensor$") then -- the constructors, and isTensor
    THNN[name] = value
  end
end

local function integer(value, caller, name, bits, signed)
  return (is.integer(name, bits, signed).to_c(value, caller))
end

function THNN.Generator(seed)
  local generator = TH.THGenerator_new(integer(seed, "Generator", "seed", 64, false))
  return ffi.gc(core.check(generator), TH.THGenerator_free)
end

--- Seeds the process's own generator, and math.random, from which modules draw their weights.
function THNN.manualSeed(seed)
  seed = integer(seed, "manualSeed", "seed", 64, false)
  TH.THGenerator_setState(TH.THGenerator_default(), seed, 0)
  math.randomseed(tonumber(seed))
end

--- The numbers from 0 to count - 1 in a random order, as a long tensor.
function THNN.randperm(count)
  local order = tensor.LongTensor()
  order.operations.randperm(order.pointer, integer(count, "randperm", "count", 64, true), nil)
  return core.declare_size(order)
end

function THNN.getNumThreads()
  return TH.THGetNumThreads()
end

function THNN.setNumThreads(count)
  core.check(TH.THSetNumThreads(integer(count, "setNumThreads", "count", 32, true)))
end

--- Whether convolutions may use Winograd's method. See docs/layers.md.
function THNN.getWinograd()
  return TH.THGetWinograd()
end

function THNN.setWinograd(enabled)
  TH.THSetWinograd(is.boolean("enabled").to_c(enabled, "setWinograd"))
end

THNN.cuda = {}

--- The number of devices; when it is 0, the reason too.
function THNN.cuda.getDeviceCount()
  local count = TH.THCuda_deviceCount()
  return count, count == 0 and core.take_error() or nil
end

--- The 0-based device on which new CUDA tensors are made.
function THNN.cuda.getDevice()
  local device = TH.THCuda_getDevice()
  core.check(device ~= core.CPU)
  return device
end

function THNN.cuda.setDevice(device)
  core.check(TH.THCuda_setDevice(integer(device, "setDevice", "device", 32, true)))
end

--- Waits for the current device, and raises what its kernels found wrong.
function THNN.cuda.synchronize()
  core.check(TH.THCuda_synchronize(THNN.cuda.getDevice()))
end

return THNN
