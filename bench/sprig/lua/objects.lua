local Vector = {}
Vector.__index = Vector

local function new_vector(x, y) return setmetatable({x = x, y = y}, Vector) end
function Vector:plus(other) return new_vector(self.x + other.x, self.y + other.y) end
function Vector:dot(other) return self.x * other.x + self.y * other.y end

local function walk(steps)
  local step = new_vector(3.0, 3.0)
  local position = new_vector(0.0, 0.0)
  for _ = 1, steps do position = position:plus(step) end
  return position:dot(step)
end

print(walk(50000000))
