shared_module('bench-cpu', 'engine.c', name_prefix: '', dependencies: unit_dep)
