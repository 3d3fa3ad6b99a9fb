-- Work for Lua that reaches its compiler, virtual machine, collector and libraries. The output is fixed.
local state = 12345
local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return state // 256 % limit + 1
end

local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
local function count(node) return node[1] and 1 + count(node[1]) + count(node[2]) or 1 end
for _, mode in ipairs { "incremental", "generational" } do
  collectgarbage(mode)
  for depth = 2, 14, 3 do print(mode, depth, count(tree(depth))) end
end

local words, seen = {}, {}
for i = 1, 20000 do
  local word = string.char(96 + random(26), 96 + random(26)):rep(random(4), "-")
  words[i], seen[word] = word, (seen[word] or 0) + 1
end
table.sort(words, function(a, b) if seen[a] ~= seen[b] then return seen[a] > seen[b] end return a < b end)
local text = table.concat(words, " ")
for i = 1, #words, 997 do print(i, words[i], seen[words[i]], text:find(words[i]:reverse(), i, true)) end
print(select(2, text:gsub("(%l)%1", string.upper)), select(2, text:gsub("%f[%w]%w+%-", "")), text:match("%ba-"))
for key, value in ("a=1, bc=2.5, def=0x1p4"):gmatch("(%w+)=([^,]+)") do print(key, tonumber(value)) end

local operators = { "+", "-", "*", "//", "%", "&", "|", "~", "<<", ">>" }
local function expression(depth)
  if depth == 0 then return random(3) == 1 and "x" or tostring(random(1000)) end
  return ("(%s %s %s)"):format(expression(depth - 1), operators[random(#operators)], expression(depth - 1))
end
for i = 1, 100 do
  local compiled = assert(load("local x = ... return " .. expression(i % 5), "=expression"))
  print(pcall(load(string.dump(compiled), "dumped", "b"), i))
end

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector.__lt(a, b) return #a < #b end
function Vector.__len(a) return math.sqrt(a.x ^ 2 + a.y ^ 2) end
function Vector.__tostring(a) return ("(%.6f, %g)"):format(a.x, a.y) end
function Vector.__close(a) print("closed", a) end
do
  local sum <close> = vector(0, 0) + vector(math.sin(1), math.exp(2))
  print(sum, sum < vector(9, 9), math.floor(#sum), math.fmod(-7, 3), math.log(1024, 2), math.maxinteger + 1)
end

local primes = coroutine.wrap(function()
  local composite = {}
  for n = 2, 50000 do
    if not composite[n] then
      coroutine.yield(n)
      for multiple = n * n, 50000, n do composite[multiple] = true end
    end
  end
end)
local total = 0
for prime in primes do total = total * 31 + prime end
print(total, string.unpack("<i3 >d s2", string.pack("<i3 >d s2", -5, 0.1, "text")))
print(utf8.len("héllo wörld"), utf8.char(0x20AC, 0x1F600), ("%q %5s %a"):format("a\n\0", true, 1.5))
print(xpcall(error, function(object) return object.code end, { code = 7 }))
print(load("return 1 +", "=broken"))
local weak = setmetatable({ {}, {}, "kept" }, { __mode = "v" })
collectgarbage()
print(weak[1], weak[3], table.unpack(table.move({ 1, 2, 3, 4 }, 1, 3, 2)))
