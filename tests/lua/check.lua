-- A few assertions, and a runner that reports every failing test.
local check = {}

local function differ(got, want, tolerance)
  if type(want) == "table" and type(got) == "table" then
    for index = 1, math.max(#got, #want) do
      if differ(got[index], want[index], tolerance) then
        return true
      end
    end
    return false
  end
  if tolerance and type(got) == "number" and type(want) == "number" and got ~= want then
    local both_nan = got ~= got and want ~= want
    local finite = math.abs(want) < math.huge
    return not (both_nan or (finite and math.abs(got - want) <= tolerance * (1 + math.abs(want))))
  end
  return got ~= want
end

local function show(value)
  if type(value) ~= "table" or getmetatable(value) then
    return tostring(value)
  end
  local parts = {}
  for index, item in ipairs(value) do
    parts[index] = show(item)
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

--- Compares values, or nested lists of them.
function check.equal(got, want, tolerance)
  if differ(got, want, tolerance) then
    error(("got %s, expected %s"):format(show(got), show(want)), 2)
  end
end

function check.fails(text, action, ...)
  local succeeded, message = pcall(action, ...)
  if succeeded or not message:find(text, 1, true) then
    error(("expected an error with '%s', got %s"):format(text, succeeded and "none" or message), 2)
  end
end

--- Compares the gradient of each double tensor with finite differences of `loss()`.
function check.gradients(loss, values, gradients, tolerance)
  for index, value in ipairs(values) do
    for offset = 0, value:nElement() - 1 do
      local start = value:data()[offset]
      value:data()[offset] = start + 1e-6
      local above = loss()
      value:data()[offset] = start - 1e-6
      local below = loss()
      value:data()[offset] = start
      check.equal(gradients[index]:data()[offset], (above - below) / 2e-6, tolerance)
    end
  end
end

function check.run(tests)
  local names, failures = {}, 0
  for name in pairs(tests) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local passed, message = xpcall(tests[name], debug.traceback)
    if not passed then
      failures = failures + 1
      print(("FAILED %s: %s"):format(name, message))
    end
  end
  print(("%d of %d passed"):format(#names - failures, #names))
  os.exit(#names > 0 and failures == 0, true)
end

return check
