exclude(:test_warmup_frees_pages, "it needs the default GC's counts of allocated and freed pages")
exclude(:test_warmup_run_major_gc_and_compact, "tine does not compact Ruby's heap")
