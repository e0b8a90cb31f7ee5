-- Trains a small network to tell three interleaved spirals apart.
--
--   ./bazelw run //examples/lua:train_spirals [-- float|double|cuda|cudaDouble|cudaHalf]
local THNN = require "thnn"
local nn = require "thnn.nn"

local ARMS, STEPS, LEARNING_RATE = 3, 1500, 0.5
local CONVERTERS = { float = true, double = true, cuda = true, cudaDouble = true, cudaHalf = true }

local function spirals(count)
  local points, arms = {}, {}
  for index = 1, count do
    local arm, radius = index % ARMS, 0.1 + 0.9 * math.random()
    local angle = 2 * math.pi * arm / ARMS + 5 * radius + 0.8 * (math.random() - 0.5)
    points[index], arms[index] = { radius * math.cos(angle), radius * math.sin(angle) }, arm
  end
  return THNN.DoubleTensor(points), THNN.LongTensor(arms)
end

local function accuracy(scores, arms)
  local correct, wanted = 0, arms:totable()
  for index, row in ipairs(scores:totable()) do
    correct = correct + (row[wanted[index] + 1] == math.max(unpack(row)) and 1 or 0)
  end
  return correct / #wanted
end

local converter = arg[1] or "float"
if not CONVERTERS[converter] then
  io.stderr:write("usage: train_spirals [float|double|cuda|cudaDouble|cudaHalf]\n")
  os.exit(2)
end

math.randomseed(1)
local network = nn.Sequential()
  :add(nn.Linear(2, 32))
  :add(nn.ReLU())
  :add(nn.Linear(32, 32))
  :add(nn.ReLU())
  :add(nn.Linear(32, ARMS))
  :add(nn.LogSoftMax())
local criterion = nn.ClassNLLCriterion()
network[converter](network)
criterion[converter](criterion)

local points, arms = spirals(600)
points = points:type(network:type())
arms = points:getDevice() and arms:cudaLong() or arms

for step = 1, STEPS do
  local scores = network:forward(points)
  local loss = criterion:forward(scores, arms)
  network:zeroGradParameters()
  network:backward(points, criterion:backward(scores, arms))
  network:updateParameters(LEARNING_RATE)
  if step % 250 == 0 then
    print(("step %4d  loss %.4f"):format(step, loss))
  end
end

local test_points, test_arms = spirals(600)
local scores = network:forward(test_points:type(network:type()))
print(("test accuracy: %.3f"):format(accuracy(scores, test_arms)))
