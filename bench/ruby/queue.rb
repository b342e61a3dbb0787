# frozen_string_literal: true

# A long queue. Every element is promoted and then dies, which is the worst case for a small nursery.
queue = []
checksum = 0
4_000_000.times do |index|
  queue << [index, +"s"]
  checksum += queue.shift.first if queue.size > 200_000
end
puts "queue checksum=#{checksum}"
