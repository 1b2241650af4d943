unit_lib = static_library('unit', 'inputs.c', 'reference.c', 'values.c', dependencies: test_deps)
unit_dep = declare_dependency(link_with: unit_lib, dependencies: test_deps)

# These reach inside the CPU back end, which libgstcrops hides.
foreach name : ['test-cpu', 'test-rows', 'test-threads']
  test_programs += executable(name, name + '.c',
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
  'cuda-test-frames',
  'test-geometry',
]
  test_programs += executable(name, name + '.c', dependencies: [unit_dep, json_dep])
endforeach

if cuda_found
  test_programs += executable('test-cuda-tiles', 'test-cuda-tiles.c',
    dependencies: [unit_dep, cuda_headers_dep])
endif

# These play NVIDIA's libraries themselves, so they need the headers but no GPU.
if cuda_found
  loader_deps = [glib_dep, cuda_headers_dep, dependency('dl'), dependency('threads')]
  test_programs += executable('test-cuda-driver', 'test-cuda-driver.c', '../../ops/error.c',
    export_dynamic: true, include_directories: root_inc, dependencies: loader_deps)
endif
if cudnn_found
  test_programs += shared_module('cudnn-stand-in', 'cudnn-stand-in.c', name_prefix: '',
    link_args: '-Wl,-soname,libcudnn.so.9')
  test_programs += executable('test-cudnn-library', 'test-cudnn-library.c',
    '../../cuda/conv/cudnn-library.c',
    '../../ops/error.c', include_directories: root_inc, dependencies: loader_deps)
endif
