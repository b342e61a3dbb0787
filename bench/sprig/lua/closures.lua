local Literal, Variable, Sum, Application = {}, {}, {}, {}
for _, class in ipairs({Literal, Variable, Sum, Application}) do class.__index = class end

function Literal:evaluate(_) return self.number end
function Variable:evaluate(x) return x end
function Sum:evaluate(x) return self.left:evaluate(x) + self.right:evaluate(x) end
function Application:evaluate(x) return self.callee(self.argument:evaluate(x)) end

local function new_sum(left, right) return setmetatable({left = left, right = right}, Sum) end

local function make_scaler(factor)
  return function(x) return x * factor % 1009 end
end

local function build_tree(depth)
  if depth == 0 then
    return new_sum(setmetatable({}, Variable), setmetatable({number = 7}, Literal))
  end
  local argument = new_sum(build_tree(depth - 1), build_tree(depth - 1))
  return setmetatable({callee = make_scaler(depth + 1), argument = argument}, Application)
end

local tree, total = build_tree(6), 0
for x = 0, 299999 do total = total + tree:evaluate(x) end
print(total)
