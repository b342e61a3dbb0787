// Usage: node read.mjs FILE.heapsnapshot
// Loads the file in Chrome DevTools' own heap snapshot worker, and prints what that finds as JSON.
import fs from 'node:fs';
import {MessageChannel, Worker} from 'node:worker_threads';

const script = new URL('./node_modules/chrome-devtools-mcp/out/Default/gen/src/third_party/' +
                       'devtools-heap-snapshot-worker.js', import.meta.url);
// Node 20 lacks Promise.withResolvers.
const prelude = `Promise.withResolvers ??= () => {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, {resolve, reject}));
  return parts;
};
import(${JSON.stringify(script.href)});`;
const problems = [];

async function startWorker() {
  const worker = new Worker(prelude, {eval: true});
  const waiting = new Map();
  await new Promise(resolve => worker.once('message', resolve));
  worker.on('message', reply => {
    if (reply.eventName && !reply.eventName.startsWith('Progress')) problems.push(reply.data);
    if (reply.error) throw new Error(reply.errorCallStack);
    waiting.get(reply.callId)?.(reply.result);
  });
  return (disposition, objectId, methodName, methodArguments = [], newObjectId, ports = []) =>
    new Promise(resolve => {
      const callId = waiting.size + 1;
      waiting.set(callId, resolve);
      worker.postMessage({callId, disposition, objectId, methodName, methodArguments, newObjectId,
                          ports}, ports);
    });
}

const [LOADER, SNAPSHOT, NODES] = [1, 2, 3];
const call = await startWorker(), callHelper = await startWorker();
const {port1, port2} = new MessageChannel();
await call('createLoader', LOADER);
await call('method', LOADER, 'write', [fs.readFileSync(process.argv[2], 'utf8')]);
await call('method', LOADER, 'close');
await callHelper('setupForSecondaryInit', 1, undefined, [], undefined, [port2]);
await call('factory', LOADER, 'buildSnapshot', [], SNAPSHOT, [port1]);

const {nodeCount, totalSize} = await call('method', SNAPSHOT, 'updateStaticData');
const classes = await call('method', SNAPSHOT, 'aggregatesWithFilter', [{}]);
await call('factory', SNAPSHOT, 'createEdgesProvider', [0], NODES);
const roots = (await call('method', NODES, 'serializeItemsRange', [0, nodeCount])).items;
fs.writeFileSync(1, JSON.stringify({
  nodeCount, totalSize, problems,
  roots: roots.map(({node}) => [node.name, node.retainedSize]),
  classes: Object.values(classes).map(each => [each.name, each.count, each.self]),
}));
process.exit(0);
