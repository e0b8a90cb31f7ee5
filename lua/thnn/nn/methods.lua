-- Writes a module's methods from the marks of a forward kernel and of its backward kernels.
-- They are Lua text first, so that a call costs what one written by hand does.
local core = require "thnn.core"
local marks = require "thnn.nn.marks"
local values = require "thnn.nn.values"

local function holds_integers(parameter)
  return core.classes[parameter.element].element.bits ~= nil
end

--- The tensor for each of a kernel's inputs, and each one's place in the module's input.
-- An entry goes to the next optional input that, like it, holds integers or else reals.
local function sort_inputs(module, layer, input)
  local list, required = core.is_list(input) and input or { input }, #layer.inputs
  local tensors, places, place = {}, {}, required + 1
  for index = 1, required do
    tensors[index], places[index] = list[index], index
  end
  for index, parameter in ipairs(layer.optional_inputs) do
    local item = list[place]
    if not core.is_tensor(item) or (item.element.bits ~= nil) == holds_integers(parameter) then
      tensors[required + index], places[required + index], place = item, place, place + 1
    end
  end
  if list[required] == nil or table.maxn(list) >= place then
    local names = {}
    for index, parameter in ipairs(layer.all_inputs) do
      names[index] = index > required and "[" .. parameter.name .. "]" or parameter.name
    end
    local found = core.is_list(input) and "a table of " .. table.maxn(list) or core.describe(input)
    local message = "%s: input must be {%s}, got %s"
    core.raise(message:format(module.type_name, table.concat(names, ", "), found))
  end
  return tensors, places
end

--- The gradients, in the form of the input. An input that has none gets zeros.
local function hand_back(module, input, tensors, places, gradients)
  local handed = {}
  for index, tensor in pairs(tensors) do
    local gradient = gradients[index]
    if not gradient then
      gradient = values.zeros(module, module["zeros" .. index], tensor)
      module["zeros" .. index] = gradient
    elseif gradient:nElement() ~= tensor:nElement() then -- it was broadcast over the batch
      gradient = gradient:sum(1)
    end
    handed[places[index]] = gradient:viewAs(tensor)
  end
  return core.is_list(input) and handed or handed[1]
end

local function own(field)
  return ("self[%q]"):format(field)
end

--- A tensor that the module makes for its kernels to write.
local function working(layer, field, parameter)
  layer.working[field] = parameter.element
  return own(field)
end

--- A method that runs the statements, once each input is in its place in `layer.variables`.
local function compile(layer, statements)
  local prologue = {}
  if layer.takes_table then
    prologue[1] = "local x, places = sort_inputs(self, layer, input)"
  end
  for index, parameter in ipairs(layer.all_inputs) do
    if holds_integers(parameter) then
      local text, label = layer.variables[index], layer.forward.name .. ": " .. parameter.name
      local statement = "%s = values.whole_numbers(self, %s, %q, %q)"
      prologue[#prologue + 1] = statement:format(text, text, parameter.element, label)
    end
  end
  local source = [[
    local layer, values, sort_inputs, hand_back = ...
    return function(self, input, %s, scale) %s %s end]]
  local second = layer.is_loss and "target" or "gradOutput"
  source = source:format(second, table.concat(prologue, " "), table.concat(statements, " "))
  return assert(load(source, "=thnn " .. layer.forward.name))(layer, values, sort_inputs, hand_back)
end

local function call(kernel, arguments)
  return ("self:kernels()[%q](%s)"):format(kernel.name, table.concat(arguments, ", "))
end

--- Also notes in `layer.given` what each parameter gets, for the backward kernels.
local function forward_method(layer)
  local kernel, given, statements = layer.forward, layer.given, {}
  local results, arguments = {}, {}
  for index, parameter in ipairs(layer.all_inputs) do
    local text = layer.variables[index]
    if parameter.role == "modified" and not marks.find(kernel, "meaning", "inplace") then
      local copy = working(layer, parameter.name .. "Copy", parameter)
      statements[#statements + 1] = ("%s:resizeAs(%s):copy(%s)"):format(copy, text, text)
      text = copy
    end
    given[parameter.name] = text
  end
  for index, parameter in ipairs(layer.results) do
    local field = #layer.results > 1 and parameter.name .. "Result" or "output"
    results[index] = working(layer, field, parameter)
    given[parameter.name] = results[index]
  end
  for _, parameter in ipairs(layer.buffers) do
    working(layer, layer.field(parameter.name), parameter)
  end
  for place, parameter in ipairs(kernel) do
    if parameter.meaning == "training" then
      local is_flag = type(parameter.value) == "boolean"
      local number = "(self.train and self.train ~= 0 and 1 or 0)"
      given[parameter.name] = is_flag and "self.train" or number
    end
    arguments[place] = given[parameter.name] or own(layer.field(parameter.name))
    given[parameter.name] = arguments[place]
  end
  statements[#statements + 1] = call(kernel, arguments)
  if #results > 1 then
    statements[#statements + 1] = ("self.output = { %s }"):format(table.concat(results, ", "))
  end
  statements[#statements + 1] = "return self.output"
  return compile(layer, statements)
end

local function is_trained(layer, gradient)
  return marks.find(layer.parameters, "name", gradient.gradient_of[1]) ~= nil
end

--- Where a kernel writes a gradient that is not a parameter's.
local function gradient_place(layer, gradient)
  if layer.takes_table then
    return working(layer, gradient.name .. "Buffer", gradient)
  end
  local is_first = gradient == layer.gradients[layer.inputs[1].name]
  return working(layer, is_first and "gradInput" or layer.field(gradient.name), gradient)
end

--- A gradient that a kernel writes and, if this method is for it, the tensor that it belongs to.
local function gradient_argument(layer, parameter, accumulating)
  local owner = layer.given[parameter.gradient_of[1]]
  if accumulating ~= is_trained(layer, parameter) then
    return parameter.optional and "nil" or owner .. ":clone()"
  elseif accumulating then
    return own(layer.field(parameter.name)), owner
  end
  local text = gradient_place(layer, parameter)
  if layer.takes_table or not parameter.sized then
    text = ("%s and %s:resizeAs(%s)"):format(owner, text, owner)
  end
  return parameter.sized and text or text .. ":zero()", owner
end

local function incoming_argument(layer, parameter, is_scaled)
  local text, count = own(layer.field(parameter.name)), #layer.results
  for index, result in ipairs(layer.results) do
    if result.name == parameter.gradient_of[1] then
      local entry = ("values.list(self, 'gradOutput', gradOutput, %d)[%d]"):format(count, index)
      text = count > 1 and entry or "gradOutput"
    end
  end
  return is_scaled and text .. " * (scale or 1)" or text
end

local function backward_argument(layer, kernel, parameter, accumulating)
  local field = layer.field(parameter.name)
  if parameter.incoming then
    local is_scaled = accumulating and not marks.find(kernel, "meaning", "scale")
    return incoming_argument(layer, parameter, is_scaled)
  elseif parameter.gradient_of then
    return gradient_argument(layer, parameter, accumulating)
  elseif layer.given[parameter.origin] then
    return layer.given[parameter.origin]
  elseif parameter.size_of then
    local owner, axis = layer.given[parameter.size_of], parameter.axis
    return ("%s:size(%s + %d)"):format(owner, axis < 0 and owner .. ":dim() + 1" or 1, axis)
  elseif parameter.meaning == "scale" then
    return "scale or 1"
  elseif parameter.origin and parameter.value ~= nil then
    return tostring(parameter.value)
  elseif parameter.sized then
    return working(layer, field, parameter)
  end
  return parameter.origin and own(field) or "nil"
end

--- Each kernel runs if a tensor is there whose gradient it gives to this method. As in Torch7,
-- a `gradInput` of nil spares a first layer that work.
local function backward_method(layer, accumulating)
  local statements = {}
  for _, kernel in ipairs(layer.backward) do
    local arguments, owners = {}, {}
    for place, parameter in ipairs(kernel) do
      local text, owner = backward_argument(layer, kernel, parameter, accumulating)
      arguments[place], owners[#owners + 1] = text, owner
    end
    if #owners > 0 then
      local may_lack = accumulating or layer.takes_table
      local condition = may_lack and table.concat(owners, " or ") or "self.gradInput"
      statements[#statements + 1] = ("if %s then %s end"):format(condition, call(kernel, arguments))
    end
  end
  if layer.takes_table and not accumulating then
    local gradients = {}
    for index, parameter in ipairs(layer.all_inputs) do
      local gradient = layer.gradients[parameter.name]
      gradients[index] = gradient and gradient_place(layer, gradient) or "false"
    end
    local statement = "self.gradInput = hand_back(self, input, x, places, { %s })"
    statements[#statements + 1] = statement:format(table.concat(gradients, ", "))
  end
  statements[#statements + 1] = not accumulating and "return self.gradInput" or nil
  return compile(layer, statements)
end

--- The three methods of a layer that `marks.read` gave. Its `working` gets the element type of
-- each field that they write.
return function(layer)
  layer.given, layer.working, layer.variables = {}, {}, {}
  layer.all_inputs = { unpack(layer.inputs) }
  for _, parameter in ipairs(layer.optional_inputs) do
    table.insert(layer.all_inputs, parameter)
  end
  local first = layer.inputs[1]
  local is_plain = #layer.all_inputs == 1 and first and layer.gradients[first.name]
  layer.takes_table = not (is_plain or layer.is_loss or layer.by_fields)
  for index in ipairs(layer.all_inputs) do
    local plain = index == 1 and "input" or "target"
    layer.variables[index] = layer.takes_table and ("x[%d]"):format(index) or plain
  end
  local updateOutput = forward_method(layer)
  local updateGradInput = #layer.backward > 0 and backward_method(layer, false) or function()
    core.raise(layer.forward.name .. " has no backward kernel")
  end
  return updateOutput, updateGradInput, backward_method(layer, true)
end
