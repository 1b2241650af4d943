has_tensor_meta = gst_analytics_dep.found() and gst_analytics_dep.version().version_compare('>= 1.26')

foreach name : [
  'backend-test-align',
  'backend-test-buffers',
  'backend-test-conventions',
  'backend-test-description',
  'backend-test-formats',
  'backend-test-inside',
  'backend-test-random',
  'backend-test-reported-faults',
  'backend-test-reported-wishes',
  'backend-test-selection',
  'backend-test-settings',
  'backend-test-view',
  'cuda-test-cuda-memory',
  'cuda-test-readers',
  'cuda-test-transfers',
  'test-no-gpu',
]
  test_programs += executable(name, name + '.c',
    c_args: has_tensor_meta ? '-DHAVE_TENSOR_META' : [],
    dependencies: [test_deps, gst_analytics_dep, dependency('gmodule-2.0')],
  )
endforeach

if has_tensor_meta
  test_programs += executable('backend-test-tensor-meta', 'backend-test-tensor-meta.c',
    dependencies: [test_deps, gst_analytics_dep])
endif

foreach name : ['backend-test-decoders', 'backend-test-sharing', 'backend-test-staging']
  test_programs += executable(name, name + '.c', '../endurance/pretend.c', dependencies: test_deps)
endforeach

if gst_cuda_found and gst_cuda_dep.version().version_compare('>= 1.24')
  test_programs += executable('cuda-test-in-flight', 'cuda-test-in-flight.c',
    dependencies: [test_deps, gst_cuda_dep, cuda_dep])
endif
