-- Prints the names that the Lua modules offer.
local THNN = require "thnn"
local nn = require "thnn.nn"

local function list(prefix, holder)
  while type(holder) == "table" do
    for name in pairs(holder) do
      if not name:match("^_") then
        print(prefix .. name)
      end
    end
    holder = getmetatable(holder) and getmetatable(holder).__index
  end
end

list("thnn.", THNN)
list("thnn.cuda.", THNN.cuda)
for name, class in pairs(nn) do
  print("nn." .. name)
  if name == "Module" or name == "Sequential" then
    list("nn." .. name .. ":", class)
  end
end

-- A tensor's methods cannot be enumerated through its type, so each is asked for.
local methods = [[add cdata clone copy data dim fill getDevice item nElement resize resizeAs size
  totable type typeAs view zero THNN byte char short int long half float double cuda cudaByte
  cudaChar cudaShort cudaInt cudaLong cudaHalf cudaDouble]]
for name in methods:gmatch("%S+") do
  if THNN.FloatTensor()[name] then
    print("tensor:" .. name)
  end
end
