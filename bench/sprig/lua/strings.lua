local counts, seed, letter_count = {}, 1, 0
for _ = 1, 12000000 do
  seed = (seed * 1103515245 + 12345) % 2147483648
  local key = "key" .. seed // 65536 % 5000
  counts[key] = (counts[key] or 0) + 1
  for i = 1, #key do
    if key:sub(i, i) == "1" then letter_count = letter_count + 1 end
  end
end
local key_count = 0
for _ in pairs(counts) do key_count = key_count + 1 end
print(string.format("%d %d %d", key_count, counts.key42, letter_count))
