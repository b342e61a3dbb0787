"""One module a suite, found by its file name.

The first line of a module's docstring is its title in `bench/run --help`. It defines
`run(options: harness.Options) -> harness.Result`, and does no work when imported.
"""
