-- Defines the module of a forward kernel: its constructor, its parameters and its methods.
local THNN = require "thnn"
local arguments = require "thnn.nn.arguments"
local core = require "thnn.core"
local marks = require "thnn.nn.marks"
local methods = require "thnn.nn.methods"
local nn = require "thnn.nn.module"

--- The tensors that a module keeps: its parameters, and what else its kernel changes.
local function stored_in(layer)
  local stored = { unpack(layer.parameters) }
  for _, parameter in ipairs(layer.states) do
    stored[#stored + 1] = parameter
  end
  return stored
end

--- The axes of the stored tensors, then the settings. Those with defaults come last.
local function arguments_of(layer)
  local required, optional, is_needed = {}, {}, {}
  local function list(name, parameter)
    local argument = { field = layer.field(name), default = parameter.value }
    argument.is_optional = parameter.optional or parameter.value ~= nil
    argument.holds_integers = parameter.element and core.classes[parameter.element].element.bits
    table.insert(argument.is_optional and optional or required, argument)
  end
  for _, parameter in ipairs(stored_in(layer)) do
    for _, name in ipairs(parameter.shaped_by or {}) do
      is_needed[name] = true
    end
    if not parameter.shape then -- so the caller gives the tensor itself
      list(parameter.name, parameter)
    end
  end
  for _, axis in ipairs(layer.forward.axes or {}) do
    if is_needed[axis] then
      list(axis, {})
    end
  end
  for _, parameter in ipairs(layer.settings) do
    list(parameter.name, parameter)
  end
  for _, argument in ipairs(optional) do
    required[#required + 1] = argument
  end
  return required
end

--- Zeros in the shape that a tensor's mark gives it, for the sizes in the module's fields.
local function shaped(module, layer, parameter)
  local sizes = parameter.shape(function(name)
    local field = layer.field(name)
    local value, declared = module[field], marks.find(layer.forward, "name", name)
    if type(value) == "boolean" or (declared and declared.element) then
      return value and 1 or 0
    elseif not core.fits(value, 64, true) then
      local message = "%s: %s must be a whole number, got %s"
      core.raise(message:format(module.type_name, field, core.describe(value)))
    end
    return tonumber(value)
  end)
  for _, size in ipairs(sizes) do
    if not (size >= 1 and size < math.huge) then
      local message = "%s: sizes must be positive, but %s would have the size [%s]"
      core.raise(message:format(module.type_name, parameter.name, table.concat(sizes, ", ")))
    end
  end
  return THNN.DoubleTensor():resize(sizes):zero()
end

--- Defines nn[name] for a layer that `marks.read` gave.
return function(name, layer)
  local Layer = nn.class(name, layer.is_loss and nn.Criterion or nn.Module)
  Layer.updateOutput, Layer.updateGradInput, Layer.accGradParameters = methods(layer)
  Layer.arguments, Layer.trained = arguments_of(layer), layer.trained

  --- Runs once the arguments are in their fields. A parameter that is false by then is left out.
  function Layer.prepare() end

  function Layer:init(...)
    arguments.take(self, ...)
    self:prepare()
    local is_any_given = false
    for _, parameter in ipairs(stored_in(layer)) do
      local field = layer.field(parameter.name)
      if parameter.shape then
        self[field] = self[field] ~= false and shaped(self, layer, parameter) or nil
      end
      is_any_given = is_any_given or not parameter.shape
    end
    if not is_any_given then
      self:reset()
    end
  end

  function Layer:complete()
    for _, parameter in ipairs(layer.forward) do
      local field = layer.field(parameter.name)
      if self[field] == nil then
        self[field] = parameter.value
      end
    end
    for field, element in pairs(layer.working) do
      local class = core.classes[core.classes[element].element.bits and element or "Double"]
      self[field] = getmetatable(rawget(self, field)) == class and self[field] or class.new()
    end
    for _, names in ipairs(layer.trained) do
      local parameter, gradient = self[names[1]], self[names[2]]
      self[names[2]] = gradient or parameter and parameter:clone():zero()
    end
  end

  --- Where the first parameter is a vector it is a gain, so it starts at 1 and the others at 0.
  function Layer:reset(stdv)
    local first = layer.trained[1] and self[layer.trained[1][1]]
    local is_gain = first and first:dim() == 1 and self.fanIn == nn.Module.fanIn
    for _, parameter in ipairs(stored_in(layer)) do
      local tensor = self[layer.field(parameter.name)]
      if tensor then
        tensor:fill(tensor == first and 1 or 0)
      end
    end
    return is_gain and self or nn.Module.reset(self, stdv)
  end

  function Layer:noBias()
    if not (marks.find(layer.parameters, "name", "bias") or {}).optional then
      core.raise(self.type_name .. " has no bias that it can do without")
    end
    self[layer.field("bias")], self[layer.field(layer.gradients.bias.name)] = nil, nil
    return self
  end

  return Layer
end
