local function count_primes(limit)
  local is_prime = {}
  for i = 1, limit do is_prime[i] = true end
  local count = 0
  for i = 2, limit - 1 do
    if is_prime[i] then
      count = count + 1
      local multiple = i * i
      while multiple < limit do
        is_prime[multiple] = false
        multiple = multiple + i
      end
    end
  end
  return count
end

local total = 0
for _ = 1, 25 do total = total + count_primes(2000000) end
print(total)
