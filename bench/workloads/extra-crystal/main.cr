# A chat server's core: 200 fibers, each a room that keeps its recent lines only on its own stack,
# fed through channels. The output is the same with -Dpreview_mt.
record Line, author : String, words : Array(String)

def room(inbox, results)
  recent = Deque(Line).new
  mentions = Hash(String, Int32).new(0)
  digest = 0_u64
  while text = inbox.receive?
    author, _, body = text.partition(": ")
    line = Line.new(author, body.split.map(&.downcase))
    line.words.each { |word| mentions[word] += 1 if word.starts_with?('@') }
    recent << line
    next if recent.size <= 150
    old = recent.shift
    "<#{old.author}> #{old.words.reverse.join(' ')}".each_byte { |byte| digest = digest &* 131 &+ byte }
  end
  results.send(digest &+ mentions.size &+ recent.sum(&.words.sum(&.size)))
end

WORDS = %w(Deploy the CACHE is warm again please review My patch tests are Green on staging)
results = Channel(UInt64).new
inboxes = Array.new(200) { Channel(String).new(16) }
inboxes.each { |inbox| spawn room(inbox, results) }

seed = 5_i64
draw = ->(n : Int32) { ((seed = seed * 48271 % 2147483647) >> 4) % n }
(ARGV[0]?.try(&.to_i) || 600_000).times do
  text = String.build do |io|
    io << "user" << draw.call(900) << ": @user" << draw.call(300)
    (2 + draw.call(14)).times { io << ' ' << WORDS[draw.call(WORDS.size)] }
  end
  inboxes[draw.call(inboxes.size)].send(text)
end
inboxes.each(&.close)
puts "digest #{inboxes.reduce(0_u64) { |sum, _| sum &+ results.receive }}"
