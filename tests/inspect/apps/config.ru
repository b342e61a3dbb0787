# A Rack application with preloaded data. A request for /collect runs one full collection.
RECORDS = Array.new(Integer(ENV.fetch("RECORDS", 700_000))) { |id| [id, "name #{id}", "city #{id}"] }

if ENV["REMEDY"]
  4.times { GC.start }
  GC.compact
end

run(lambda do |request|
  GC.start if request["PATH_INFO"] == "/collect"
  RECORDS << ("x" * 60_000_000) if request["PATH_INFO"] == "/leak"
  [200, { "Content-Type" => "text/plain" }, [Process.pid.to_s]]
end)
