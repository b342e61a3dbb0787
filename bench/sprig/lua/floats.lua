local function count_iterations(real, imaginary)
  local x, y = 0.0, 0.0
  for i = 0, 199 do
    if x * x + y * y > 4.0 then return i end
    x, y = x * x - y * y + real, 2.0 * x * y + imaginary
  end
  return 200
end

local size, total = 1000, 0
for row = 0, size - 1 do
  for column = 0, size - 1 do
    total = total + count_iterations(3.0 * column / size - 2.0, 3.0 * row / size - 1.5)
  end
end
print(total)
