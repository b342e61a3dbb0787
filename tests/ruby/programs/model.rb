# frozen_string_literal: true

# Usage: model.rb SEED STEP_COUNT [EXTENSION]
# Mutates a random graph of every kind of container, and compares it with a model that holds only
# integers. Halfway through it forks, and the child continues. Prints "ok" from each process.
Node = Struct.new(:id, :label, :children)

class Fields
  def [](index) = instance_variable_get(:"@field#{index}")

  def []=(index, value)
    instance_variable_set(:"@field#{index}", value)
  end
end

class ClosureCell
  def initialize
    first = second = nil
    @read = ->(index) { index.zero? ? first : second }
    @write = ->(index, value) { index.zero? ? first = value : second = value }
  end

  def [](index) = @read.call(index)

  def []=(index, value)
    @write.call(index, value)
  end
end

class GenericFields < String
  def [](index) = instance_variable_get(:"@field#{index}")

  def []=(index, value)
    instance_variable_set(:"@field#{index}", value)
  end
end

class Graph
  ROOT_COUNT = 2000
  Pair = Struct.new(:first, :second)

  def initialize(seed, container_classes)
    @random = Random.new(seed)
    @container_classes = [Array, Hash, Pair, Fields, ClosureCell, GenericFields, *container_classes]
    @child_ids = [] # Two for each node.
    @weak_nodes = ObjectSpace::WeakMap.new
    @roots = Array.new(ROOT_COUNT) { create_node }
    @root_ids = @roots.map(&:id)
  end

  def mutate
    case @random.rand(100)
    when 0...40 then link(pick_node, create_node)
    when 40...75 then link(pick_node, pick_node)
    when 75...85 then link(pick_node, nil)
    when 85...95 then replace_root(@random.rand(2).zero? ? create_node : pick_node)
    when 95...99 then (node = @weak_nodes[@random.rand(@child_ids.size / 2)]) && link(pick_node, node)
    else Array.new(200) { "garbage" * 20 }
    end
  end

  def verify
    raise "the roots differ from the model" unless @roots.map(&:id) == @root_ids

    visited = {}
    pending = @roots.dup
    while (node = pending.pop)
      next if visited[node.id]

      visited[node.id] = true
      raise "node #{node.id} is missing from the WeakMap" unless @weak_nodes[node.id].equal?(node)

      2.times { |index| (child = read_child(node, index)) && pending << child }
    end
  end

  private

  def format_label(id) = "#{id}:" * (id % 97 == 0 ? 400 : id % 7 + 1)

  def create_node
    id = @child_ids.size / 2
    @child_ids << nil << nil
    @weak_nodes[id] = Node.new(id, format_label(id), @container_classes.sample(random: @random).new)
  end

  def read_child(node, index)
    child = node.children[index]
    expected_id = @child_ids[2 * node.id + index]
    raise "node #{node.id} has child #{child&.id}, expected #{expected_id}" if child&.id != expected_id
    raise "node #{child.id} has label #{child.label}" if child && child.label != format_label(child.id)

    child
  end

  def pick_node
    node = @roots[@random.rand(ROOT_COUNT)]
    @random.rand(6).times { node = read_child(node, @random.rand(2)) || node }
    node
  end

  def link(parent, child)
    index = @random.rand(2)
    parent.children[index] = child
    @child_ids[2 * parent.id + index] = child&.id
  end

  def replace_root(node)
    index = @random.rand(ROOT_COUNT)
    @roots[index] = node
    @root_ids[index] = node.id
  end
end

def run_steps(graph, step_count)
  step_count.times do |step|
    graph.mutate
    GC.start(immediate_mark: false) if (step % 9001).zero?
  end
  graph.verify
end

if $PROGRAM_NAME == __FILE__
  require ARGV[2] if ARGV[2]
  graph = Graph.new(Integer(ARGV[0]), ARGV[2] ? [BarrieredPair, UnbarrieredPair] : [])
  step_count = Integer(ARGV[1]) / 2
  run_steps(graph, step_count)
  child_pid = fork
  abort "the child failed" if child_pid && !Process.wait2(child_pid).last.success?
  run_steps(graph, child_pid ? step_count / 4 : step_count)
  puts "ok"
end
