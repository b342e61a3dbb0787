# frozen_string_literal: true

# Usage: latency_probe.rb [REQUEST_COUNT]
# Prints quantiles of per-request thread CPU time beside a large live heap, as one JSON line. The
# default count is enough for major collections to finish.
require_relative "support/shop"

REQUEST_COUNT = Integer(ARGV.fetch(0, 150_000))

def read_thread_cpu_us = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :microsecond)

shop = Shop.new(140_000)
GC.start
initial_major_count = GC.stat.fetch(:major_gc_count, 0)
durations_us = Array.new(REQUEST_COUNT) do |index|
  start_us = read_thread_cpu_us
  shop.handle_request(index)
  read_thread_cpu_us - start_us
end.sort
puts JSON.generate(p50_us: durations_us[REQUEST_COUNT / 2], p99_us: durations_us[REQUEST_COUNT * 99 / 100],
                   p999_us: durations_us[REQUEST_COUNT * 999 / 1000], worst_request_us: durations_us.last,
                   major_count: GC.stat.fetch(:major_gc_count, 0) - initial_major_count)
