-- A timed workload for Lua: calls, tables, floats, strings, the compiler and the collector. The output is fixed.
local state = 1
local function generate_random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return state // 256 % limit + 1
end

local function compute_fibonacci(n) return n < 2 and n or compute_fibonacci(n - 1) + compute_fibonacci(n - 2) end
local function create_tree(depth) return depth == 0 and {} or { create_tree(depth - 1), create_tree(depth - 1) } end
local function count_nodes(node) return node[1] and 1 + count_nodes(node[1]) + count_nodes(node[2]) or 1 end

local function count_mandelbrot_steps(size)
  local step_count = 0
  for row = 1, size do
    for column = 1, size do
      local x, y = 0.0, 0.0
      for _ = 1, 50 do
        x, y = x * x - y * y + 3 * column / size - 2, 2 * x * y + 2 * row / size - 1
        if x * x + y * y > 4 then break end
        step_count = step_count + 1
      end
    end
  end
  return step_count
end

local function process_words(word_count)
  local words, frequencies = {}, {}
  for i = 1, word_count do
    local word = string.char(96 + generate_random(26), 96 + generate_random(26)):rep(generate_random(4), "-")
    words[i], frequencies[word] = word, (frequencies[word] or 0) + 1
  end
  table.sort(words, function(a, b) return frequencies[a] > frequencies[b] or frequencies[a] == frequencies[b] and a < b end)
  local text, match_count = table.concat(words, " "):gsub("(%l)%1", string.upper)
  return #text, match_count, words[word_count // 2]
end

local function compile_functions(function_count)
  local sum = 0
  for i = 1, function_count do
    local source = "local t = {} for i = 1, %d do t[#t + 1] = i * ... ~ %d end return t[#t] + #t"
    sum = sum + load(source:format(generate_random(20), i))(i)
  end
  return sum
end

for _ = 1, 8 do
  print(compute_fibonacci(25), count_nodes(create_tree(14)), count_mandelbrot_steps(90), compile_functions(1500))
  print(process_words(8000))
end
