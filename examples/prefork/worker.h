// A worker: an HTTP server on a socket that it shares with the other workers.
//
//   GET /products/ID   the product and those related to it, as JSON
//   GET /stats         this worker's process ID, requests and collections, as JSON
#pragma once

[[noreturn]] void worker_serve(int listener);
