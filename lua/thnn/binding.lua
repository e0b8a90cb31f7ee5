-- Turns the declarations of a generated module into tables of checked functions.
local ffi = require "ffi"
local core = require "thnn.core"
local tensor = require "thnn.tensor"

local binding = {}

--- What every call passes as the library's state. libTH keeps its own, so it is NULL.
function binding.getState()
  return nil
end

--- An empty list for the calling module, whose libraries may lie in its own folder.
function binding.declarations()
  local folder = debug.getinfo(2, "S").source:match("^@(.-)[^/]*$")
  local list = { folder = folder == "" and "./" or folder, marks = {}, enums = {} }
  function list.declare(column, name, symbol, result, ...)
    list[#list + 1] = { column = column, name = name, symbol = symbol, result = result, ... }
    return list[#list]
  end
  return list
end

-- A wrapper has fixed parameters, not `...`, so that LuaJIT compiles it into its caller.
local WRAPPER = [[
local get_state, take_error, raise = ...
return function(name, kernel, to_c, from_c)
  return function(%s...)
    if select("#", ...) > 0 then
      raise(("%%s: takes %d arguments, got %%d"):format(name, %d + select("#", ...)))
    end
    local result = kernel(%s)
    local message = take_error()
    if message then
      raise(message)
    end
    if from_c then
      return from_c(result)
    end
  end
end
]]

local wrapper_makers = {} -- by their source, which depends only on the number of parameters

local function wrap(declaration, kernel)
  local given, passed, to_c = {}, {}, {}
  for place, parameter in ipairs(declaration) do
    if parameter.implicit then
      passed[place] = "(get_state())"
    else
      given[#given + 1] = ("a%d, "):format(place)
      passed[place] = ("(to_c[%d](a%d, name))"):format(place, place)
      to_c[place] = parameter.to_c
    end
  end
  local source = WRAPPER:format(table.concat(given), #given, #given, table.concat(passed, ", "))
  if not wrapper_makers[source] then
    local chunk = assert(load(source, "=thnn kernel"))
    wrapper_makers[source] = chunk(binding.getState, core.take_error, core.raise)
  end
  local from_c = declaration.result and declaration.result.from_c
  return wrapper_makers[source](declaration.name, kernel, to_c, from_c)
end

local addresses = setmetatable({}, { __mode = "k" }) -- of the C function behind each wrapper

local function bind(library, declaration)
  local types = {}
  for place, parameter in ipairs(declaration) do
    types[place] = parameter.ctype
  end
  local result = declaration.result and declaration.result.ctype or "void"
  ffi.cdef(("%s %s(%s);"):format(result, declaration.symbol, table.concat(types, ", ")))
  local found, kernel = pcall(function()
    return library[declaration.symbol]
  end)
  if found then
    local wrapper = wrap(declaration, kernel)
    addresses[wrapper] = ffi.cast("void*", kernel)
    return wrapper
  end
end

--- The kernels of two modules that have one name. A kernel that each defines is refused.
local function merge(name, earlier, later)
  local merged = {}
  for _, kernels in ipairs({ earlier, later }) do
    for key, kernel in pairs(kernels) do
      if merged[key] and addresses[merged[key]] ~= addresses[kernel] then
        merged[key] = function()
          local message = "%s.%s is in several modules: use `kernels` of the one you mean"
          core.raise(message:format(name, key))
        end
      else
        merged[key] = kernel
      end
    end
  end
  return merged
end

local on_tensors = {} -- the set of kernel tables among the classes' fields

--- Binds a module's kernels, and lets `x.<name>.Kernel(...)` dispatch on the tensor x.
--
-- The result has `kernels` (by type name, then kernel name), `missing` (the symbols that the
-- libraries lack), `unavailable` (by type name, why a type has no kernels), `marks` and each enum.
function binding.load(declarations, name, cuda_name)
  local module = { kernels = {}, missing = {}, unavailable = {}, marks = declarations.marks }
  for enum, members in pairs(declarations.enums) do
    module[enum] = members
  end
  local libraries = {}
  for _, declaration in ipairs(declarations) do
    local class = tensor.classes[declaration.column]
    local wanted = class.cuda_class and cuda_name or name
    libraries[wanted] = libraries[wanted] or { pcall(core.open, wanted, declarations.folder) }
    local opened, library = unpack(libraries[wanted])
    if not opened and not class.cuda_class then
      core.raise(library)
    end
    local kernel = opened and bind(library, declaration)
    if kernel then
      local kernels = module.kernels[class.type_name] or {}
      kernels[declaration.name], kernels[declaration.alias or declaration.name] = kernel, kernel
      module.kernels[class.type_name] = kernels
    elseif opened then
      module.missing[#module.missing + 1] = declaration.symbol
    end
    module.unavailable[class.type_name] = opened and ("lib%s.so has none"):format(wanted) or library
  end
  for type_name, kernels in pairs(module.kernels) do
    module.unavailable[type_name] = nil
    local class = tensor.classes[type_name]
    if class[name] == nil or on_tensors[class[name]] then
      class[name] = class[name] and merge(name, class[name], kernels) or kernels
      on_tensors[class[name]] = true
    end
  end
  if #module.missing > 0 then
    local message = "%s: left out, since the library lacks them: %s\n"
    io.stderr:write(message:format(name, table.concat(module.missing, ", ")))
  end
  return module
end

return binding
