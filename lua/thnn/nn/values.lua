-- What flows between modules: a tensor, or a table of values.
local core = require "thnn.core"

local values = {}

local function fail(module, name, expected, value)
  local found = core.is_list(value) and "a table of " .. #value or core.describe(value)
  core.raise(("%s: %s must be %s, got %s"):format(module.type_name, name, expected, found))
end

function values.single(module, name, value)
  return core.is_tensor(value) and value or fail(module, name, "a tensor", value)
end

--- The value, which must be a table of that length, or of any but 0.
function values.list(module, name, value, length)
  if not core.is_list(value) or #value == 0 or #value ~= (length or #value) then
    fail(module, name, "a table of " .. (length or "one or more"), value)
  end
  return value
end

--- A deep copy. `copies` has what takes the place of each tensor and table, and gains the new ones.
function values.copy(value, copies)
  if type(value) ~= "table" then
    return value
  elseif not copies[value] and core.is_tensor(value) then
    copies[value] = value:clone()
  elseif not copies[value] then
    copies[value] = setmetatable({}, getmetatable(value))
    for key, item in pairs(value) do
      rawset(copies[value], values.copy(key, copies), values.copy(item, copies))
    end
  end
  return copies[value]
end

--- A tensor of the model's type and of that size, or else the model's: `old`, if that will do.
function values.buffer(old, model, sizes)
  local is_alike = getmetatable(old) == getmetatable(model) and old:getDevice() == model:getDevice()
  old = is_alike and old or core.empty(getmetatable(model), model.pointer.device)
  return old:resize(sizes or model:size())
end

--- Zeros of the module's type in the shape of a value, in the tensors of `old` where they will do.
function values.zeros(module, old, value)
  if core.is_list(value) then
    local zeros = {}
    for index, item in pairs(value) do
      zeros[index] = values.zeros(module, core.is_list(old) and old[index] or nil, item)
    end
    return zeros
  end
  local model = value.element.bits and core.classes[module.tensor_type].new() or value
  return values.buffer(old, model, value:size()):zero()
end

--- The sum of values of one structure, in the tensors of `old` where they will do.
function values.sum(module, old, terms)
  local first = terms[1]
  if core.is_list(first) then
    local sums = {}
    for index in pairs(first) do
      local column = {}
      for place, term in ipairs(terms) do
        column[place] = values.list(module, "each term", term, #first)[index]
      end
      sums[index] = values.sum(module, core.is_list(old) and old[index] or nil, column)
    end
    return sums
  end
  local sum = values.buffer(old, values.single(module, "each term", first)):copy(first)
  for place = 2, #terms do
    sum:add(values.single(module, "each term", terms[place]))
  end
  return sum
end

--- Tensors end to end along a dimension, in `old` if it will do.
function values.join(module, old, parts, dimension)
  local sizes = values.single(module, "each part", parts[1]):size()
  dimension = 1 + core.axis_of(dimension, #sizes, module.type_name)
  for place = 2, #parts do
    local others = values.single(module, "each part", parts[place]):size()
    local length = others[dimension]
    others[dimension] = length and sizes[dimension]
    if table.concat(others, " ") ~= table.concat(sizes, " ") then
      local message = "%s: parts 1 and %d may differ only along dimension %d, but are [%s] and [%s]"
      local first = table.concat(parts[1]:size(), ", ")
      local other = table.concat(parts[place]:size(), ", ")
      core.raise(message:format(module.type_name, place, dimension, first, other))
    end
    sizes[dimension] = sizes[dimension] + length
  end
  local whole = values.buffer(old, parts[1], sizes)
  for place, piece in ipairs(values.split(whole, parts, dimension)) do
    piece:copy(parts[place])
  end
  return whole
end

--- Views of a tensor, one as long as each of the parts that it would be joined from.
function values.split(whole, parts, dimension)
  local pieces, first = {}, 1
  for place, part in ipairs(parts) do
    local length = part:size(1 + core.axis_of(dimension, part:dim(), "split"))
    pieces[place], first = whole:narrow(dimension, first, length), first + length
  end
  return pieces
end

--- A gradient, which must have as many elements as the module's last output, in that shape.
function values.incoming(module, gradOutput)
  local wanted = module.output:nElement()
  if values.single(module, "gradOutput", gradOutput):nElement() ~= wanted then
    local message = "%s: gradOutput has %d elements, but the last output has %d"
    core.raise(message:format(module.type_name, gradOutput:nElement(), wanted))
  end
  return gradOutput:contiguous():viewAs(module.output)
end

--- A number, or a tensor of any type, as a tensor of an integer type on the module's backend.
function values.whole_numbers(module, value, element, label)
  local class = core.classes[module.tensor_type].siblings[element]
  local given = type(value) == "number" and core.classes.Double.new({ value }) or value
  if getmetatable(given) == class or not core.is_tensor(given) then
    return given
  end
  local whole = given:type(class.type_name)
  if not given:double():equal(whole:double()) then
    core.raise(("%s must hold whole numbers that fit %s"):format(label, class.element.ctype))
  end
  return whole
end

return values
