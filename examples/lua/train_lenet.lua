-- LeNet, trained as a Torch7 script would: flat parameters, and a closure for an optimiser.
-- Its pictures are noisy seven-segment digits, which it draws itself.
--
--   ./bazelw run //examples/lua:train_lenet [-- type, such as torch.CudaTensor]
local torch = require "thnn"
local nn = require "thnn.nn"

local opt = { type = arg[1] or "torch.FloatTensor", epochs = 4, batchSize = 25 }
local optimState = { learningRate = 0.02, momentum = 0.9, weightDecay = 1e-4 }
torch.manualSeed(1)

-- The top, left, height and width of each segment, and the segments of each digit.
local SEGMENTS = {
  a = { 0, 0, 2, 10 }, b = { 0, 8, 9, 2 }, c = { 9, 8, 9, 2 }, d = { 16, 0, 2, 10 },
  e = { 9, 0, 9, 2 }, f = { 0, 0, 9, 2 }, g = { 8, 0, 2, 10 },
}
local DIGITS = { "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg" }
DIGITS[0] = "abcdef"

local function dataset(size)
  local data, labels = torch.FloatTensor(size, 1, 28, 28):normal(0, 0.2), torch.LongTensor(size)
  for i = 1, size do
    labels[i] = i % 10 -- classes count from 0
    local y, x = math.random(4, 8), math.random(7, 13)
    for name in DIGITS[labels[i]]:gmatch(".") do
      local top, left, height, width = unpack(SEGMENTS[name])
      data[i][1]:narrow(1, y + top, height):narrow(2, x + left, width):uniform(0.7, 1.3)
    end
  end
  return { data = data, labels = labels, size = size }
end

local trainData, testData = dataset(1000), dataset(300)
local mean, std = trainData.data:mean(), trainData.data:std()
trainData.data:add(-mean):div(std)
testData.data:add(-mean):div(std)

local model = nn.Sequential()
model:add(nn.SpatialConvolution(1, 6, 5, 5))
model:add(nn.SpatialBatchNormalization(6))
model:add(nn.ReLU(true))
model:add(nn.SpatialMaxPooling(2, 2, 2, 2))
model:add(nn.SpatialConvolution(6, 16, 5, 5))
model:add(nn.ReLU(true))
model:add(nn.SpatialMaxPooling(2, 2, 2, 2))
model:add(nn.View(16 * 4 * 4):setNumInputDims(3))
model:add(nn.Linear(16 * 4 * 4, 84))
model:add(nn.Tanh())
model:add(nn.Dropout(0.25))
model:add(nn.Linear(84, 10))
local criterion = nn.CrossEntropyCriterion()
model:type(opt.type)
criterion:type(opt.type)
print(model)

local parameters, gradParameters = model:getParameters()

--- Takes what optim.sgd takes: a closure that gives the loss and its gradient at x.
local function sgd(feval, x, state)
  local loss, dfdx = feval(x)
  dfdx:add(state.weightDecay, x)
  state.velocity = state.velocity or x.new():resizeAs(dfdx):zero()
  state.velocity:mul(state.momentum):add(dfdx)
  x:add(-state.learningRate, state.velocity)
  return x, { loss }
end

local function train()
  model:training()
  local shuffle, total = torch.randperm(trainData.size), 0
  for t = 1, trainData.size, opt.batchSize do
    local indices = shuffle:narrow(1, t, math.min(opt.batchSize, trainData.size - t + 1))
    local inputs = trainData.data:index(1, indices):type(opt.type)
    local targets = trainData.labels:index(1, indices)

    local function feval(x)
      if x ~= parameters then
        parameters:copy(x)
      end
      gradParameters:zero()
      local outputs = model:forward(inputs)
      local loss = criterion:forward(outputs, targets)
      model:backward(inputs, criterion:backward(outputs, targets))
      return loss, gradParameters:clamp(-5, 5)
    end

    local _, losses = sgd(feval, parameters, optimState)
    total = total + losses[1] * indices:size(1)
  end
  return total / trainData.size
end

local function test(network)
  network:evaluate()
  local _, predictions = network:forward(testData.data:type(opt.type)):max(2)
  return predictions:long():eq(testData.labels):sum() / testData.size
end

for epoch = 1, opt.epochs do
  print(("epoch %d  loss %.4f"):format(epoch, train()))
end
print(("test accuracy: %.3f"):format(test(model:clone("weight", "bias"))))
