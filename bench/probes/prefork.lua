-- For wrk: asks examples/prefork for any of its products.
function request()
  return wrk.format("GET", "/products/" .. math.random(0, 199999))
end
