// `tine run` for Ruby. The drop-in is preloaded into every process of the run, so it is what
// selects tine's GC module in those that are a suitable Ruby, and leaves the others alone.
#pragma once

// For dlopen. If `path` is Ruby's request for the selected module, returns the module beside the
// drop-in, so that it need not be installed in that Ruby. Otherwise returns `path`.
const char *libgc_redirect_ruby_module(const char *path, const char *(*get_drop_in_path)(void));
