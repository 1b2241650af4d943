unit_lib = static_library('unit', 'inputs.c', 'reference.c', 'values.c', dependencies: test_deps)
unit_dep = declare_dependency(link_with: unit_lib, dependencies: test_deps)

# These reach inside the CPU back end, which libgstcrops hides.
foreach name : ['test-cpu', 'test-rows', 'test-threads']
  executable(name, name + '.c',
    link_with: cpu_libs,
    link_args: name == 'test-cpu' ? ['-Wl,--wrap=ccr_arena_take'] : [],
    dependencies: [unit_dep, cpu_deps],
  )
endforeach

foreach name : [
  'backend-test-conv-op',
  'backend-test-crop-op',
  'backend-test-memory',
  'backend-test-plan',
  'conv-driver',
]
  executable(name, name + '.c', dependencies: [unit_dep, json_dep])
endforeach
