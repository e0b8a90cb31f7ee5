-- Writes a module's methods from the marks of a forward kernel and of its backward kernels.
-- They are Lua text first, so that a call costs what one written by hand does.
local core = require "thnn.core"

--- A number, or a tensor of any type, as a tensor of an integer type on the module's backend.
local function whole_numbers(module, value, element, label)
  local class = core.classes[module.tensor_type].siblings[element]
  local given = type(value) == "number" and core.classes.Double.new({ value }) or value
  if getmetatable(given) == class or not core.is_tensor(given) then
    return given
  end
  local whole = given:type(class.type_name)
  local wanted, kept = given:double(), whole:double()
  if not wanted.operations.equal(wanted.pointer, kept.pointer) then
    error(("%s must hold whole numbers that fit %s"):format(label, class.element.ctype), 0)
  end
  return whole
end

--- A method that makes each of the calls.
local function compile(layer, calls)
  local source = "local whole_numbers = ... return function(self, input, %s, scale) %s end"
  source = source:format(layer.is_loss and "target" or "gradOutput", table.concat(calls, " "))
  return assert(load(source, "=" .. layer.kernel))(whole_numbers)
end

local function call(kernel, arguments)
  return ("self:kernels()[%q](%s)"):format(kernel.name, table.concat(arguments, ", "))
end

--- Whether some parameter of the kernel has that mark.
local function has(kernel, key, value)
  for _, parameter in ipairs(kernel) do
    if parameter[key] == value then
      return true
    end
  end
end

local function field_of(layer, name)
  local field = layer.fields[name] or name
  return field, ("self[%q]"):format(field)
end

--- Also notes in `layer.given` what each parameter gets, for the backward kernels.
local function forward_method(layer, kernel)
  local inputs, arguments = { "input", layer.is_loss and "target" or nil }, {}
  local has_inplace = has(kernel, "meaning", "inplace")
  for place, parameter in ipairs(kernel) do
    local name, element = parameter.name, parameter.element
    local field, own = field_of(layer, name)
    local text = own
    local is_result = parameter.result or (parameter.role == "out" and not parameter.saved)
    if is_result and not layer.output then
      layer.output, text = name, "self.output"
    elseif parameter.sized then
      layer.working[field] = element
    elseif element and not parameter.optional and inputs[1] then
      layer.input, text = layer.input or name, table.remove(inputs, 1)
      if core.classes[element].element.bits then
        local label = kernel.name .. ": " .. name
        text = ("whole_numbers(self, %s, %q, %q)"):format(text, element, label)
      end
      if parameter.role == "modified" and not has_inplace then -- the kernel gets a copy
        arguments[place] = ("%s:resizeAs(%s):copy(%s)"):format(own, text, text)
        layer.working[field], text = element, own
      end
    else
      layer.settings[#layer.settings + 1], layer.defaults[field] = field, parameter.value
    end
    layer.given[name], arguments[place] = text, arguments[place] or text
  end
  return compile(layer, { call(kernel, arguments) })
end

--- A gradient that a kernel writes, and whether it is one that this method is for.
local function gradient_argument(layer, parameter, accumulating)
  local owner = parameter.gradient_of[1]
  local field, text = field_of(layer, parameter.name)
  if accumulating ~= (parameter.role == "accumulate" and owner ~= layer.input) then
    return parameter.optional and "nil" or layer.given[owner] .. ":clone()", false
  elseif accumulating then
    layer.trained[#layer.trained + 1] = { (field_of(layer, owner)), field }
    return text, true
  elseif owner == layer.input then
    text = "self.gradInput"
  else
    layer.working[field] = parameter.element
  end
  local zeroed = ("%s:resizeAs(%s):zero()"):format(text, layer.given[owner])
  return parameter.sized and text or zeroed, true
end

local function backward_argument(layer, parameter, accumulating)
  local field, text = field_of(layer, parameter.name)
  if parameter.incoming then
    return parameter.gradient_of[1] == layer.output and "gradOutput" or text
  elseif parameter.gradient_of then
    return gradient_argument(layer, parameter, accumulating)
  elseif layer.given[parameter.origin] then
    return layer.given[parameter.origin]
  elseif parameter.size_of then
    local owner, axis = layer.given[parameter.size_of], parameter.axis
    return ("%s:size(%s + %d)"):format(owner, axis < 0 and owner .. ":dim() + 1" or 1, axis)
  elseif parameter.value ~= nil then
    return (parameter.meaning == "scale" and "scale or " or "") .. tostring(parameter.value)
  elseif parameter.sized then
    layer.working[field] = parameter.element
  end
  return (parameter.sized or parameter.origin) and text or "nil"
end

local function backward_method(layer, kernels, accumulating)
  local calls = {}
  for _, kernel in ipairs(kernels) do
    local arguments, is_needed = {}, false
    for place, parameter in ipairs(kernel) do
      local text, is_wanted = backward_argument(layer, parameter, accumulating)
      arguments[place], is_needed = text, is_needed or is_wanted
    end
    calls[#calls + 1] = is_needed and call(kernel, arguments) or nil
  end
  return compile(layer, calls)
end

--- A key of `fields` that is no parameter of any of the kernels.
local function stray_key(fields, kernels)
  for key in pairs(fields) do
    local is_known = false
    for _, kernel in ipairs(kernels) do
      is_known = is_known or has(kernel, "name", key)
    end
    if not is_known then
      return key
    end
  end
end

--- The three methods of a forward kernel's module, and the fields that they use: the `working`
-- tensors' element types, the `trained` pairs, and the `settings` with their `defaults`.
return function(marks, name, fields)
  local forward, backward, reads_gradient = nil, {}, false
  for _, kernel in ipairs(marks) do
    if kernel.name == name and not kernel.backward_of then
      forward = kernel
    elseif name and kernel.backward_of == name then
      backward[#backward + 1] = kernel
      reads_gradient = reads_gradient or has(kernel, "incoming", true)
    end
  end
  if not forward then
    error("layer: there is no forward kernel named " .. tostring(name), 3)
  end
  local stray = stray_key(fields, { forward, unpack(backward) })
  if stray then
    error(("layer: %s has no parameter %s to rename"):format(name, stray), 3)
  end
  local layer = { kernel = name, fields = fields, is_loss = #backward > 0 and not reads_gradient }
  layer.given, layer.working, layer.trained, layer.settings, layer.defaults = {}, {}, {}, {}, {}
  layer.updateOutput = forward_method(layer, forward)
  layer.updateGradInput = #backward > 0 and backward_method(layer, backward, false) or function()
    error(name .. " has no backward kernel", 0)
  end
  layer.accGradParameters = backward_method(layer, backward, true)
  return layer
end
