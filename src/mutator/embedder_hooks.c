#include "mutator/embedder_hooks.h"

[[gnu::weak]] struct embedder_hooks embedder;
