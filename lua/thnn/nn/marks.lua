-- Reads from the marks what each parameter of a forward kernel is to its module.
local marks = {}

--- The first parameter of the kernel with that mark.
function marks.find(kernel, key, value)
  for _, parameter in ipairs(kernel) do
    if parameter[key] == value then
      return parameter
    end
  end
end

--- Each forward kernel by name, with the list of its backward kernels.
function marks.families(kernels)
  local families = {}
  for _, kernel in ipairs(kernels) do
    local name = kernel.backward_of or kernel.name
    families[name] = families[name] or {}
    if kernel.backward_of then
      table.insert(families[name], kernel)
    else
      families[name].forward = kernel
    end
  end
  return families
end

--- The backward kernels' parameter that gets each input's gradient.
local function gradients_of(family)
  local gradients = {}
  for _, kernel in ipairs(family) do
    for _, parameter in ipairs(kernel) do
      for _, owner in ipairs(not parameter.incoming and parameter.gradient_of or {}) do
        gradients[owner] = parameter
      end
    end
  end
  return gradients
end

local KINDS = "inputs optional_inputs results buffers parameters states settings switches"

local function kind_of(layer, parameter, gradient)
  if not parameter.element then
    return (parameter.meaning or parameter.generator) and "switches" or "settings"
  elseif parameter.result or (parameter.role == "out" and not parameter.saved) then
    return layer.by_fields and #layer.results > 0 and "buffers" or "results"
  elseif parameter.sized then
    return "buffers"
  elseif not parameter.optional and #layer.inputs < (layer.is_loss and 2 or 1) then
    return "inputs"
  elseif gradient and gradient.role == "accumulate" then
    return "parameters"
  elseif layer.by_fields or layer.is_loss then
    return "settings"
  elseif parameter.role and not gradient then
    return "states"
  end
  return parameter.optional and "optional_inputs" or "inputs"
end

--- A list of the forward kernel's parameters for each kind, and in `trained` the fields of each
-- parameter and its gradient. `fields` names the fields that are not called as in the header.
-- Further inputs and results come in tables, or with `by_fields` are fields too.
function marks.read(family, fields, by_fields)
  local layer = { forward = family.forward, backward = family, by_fields = by_fields, trained = {} }
  for kind in KINDS:gmatch("%S+") do
    layer[kind] = {}
  end
  layer.gradients, layer.kinds, layer.is_loss = gradients_of(family), {}, #family > 0
  for _, kernel in ipairs(family) do
    layer.is_loss = layer.is_loss and not marks.find(kernel, "incoming", true)
  end
  for _, parameter in ipairs(family.forward) do
    layer.kinds[parameter] = kind_of(layer, parameter, layer.gradients[parameter.name])
    table.insert(layer[layer.kinds[parameter]], parameter)
  end
  function layer.field(name)
    return fields[name] or name
  end
  for place, parameter in ipairs(layer.parameters) do
    local gradient = layer.gradients[parameter.name]
    layer.trained[place] = { layer.field(parameter.name), layer.field(gradient.name) }
  end
  return layer
end

return marks
