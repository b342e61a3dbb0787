// Usage: node read_vscode.cjs FILE.heapsnapshot
// Loads the file in VS Code's parser, and prints each class's name, count and size as JSON.
const fs = require('node:fs');
const parser = require('@vscode/v8-heap-parser');

parser.init_panic_hook();
const graph = parser.decode_bytes(fs.readFileSync(process.argv[2]));
const groups = graph.get_class_groups(0, 1e6, false).filter(group => group.self_size > 0);
fs.writeFileSync(1, JSON.stringify(groups.map(
    group => [group.name(), group.children_len, Number(group.self_size)])));
