# frozen_string_literal: true

# Load with `ruby -r`. Prints one JSON line of CPU, GC and RSS statistics at exit.
at_exit do
  stat = GC.stat
  cpu_ms = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :millisecond)
  peak_rss_mib = File.read("/proc/self/status")[/^VmHWM:\s+(\d+)/, 1].to_i / 1024
  require "json"
  puts JSON.generate(cpu_ms:, peak_rss_mib:, gc_ms: stat[:time], mark_ms: stat[:marking_time],
                     sweep_ms: stat[:sweeping_time], minor_count: stat[:minor_gc_count],
                     major_count: stat[:major_gc_count])
end
