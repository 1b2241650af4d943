# Each folder adds static libraries, which libgstcrops links whole.
ops_libs = []
ops_deps = [glib_dep, m_dep, dependency('threads')]
threads_lib = static_library('threads', 'arena.c', 'pool.c',
  include_directories: root_inc,
  dependencies: ops_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
subdir('cpu')
subdir('onnx')

ops_sources = files(
  'align.c',
  'block.c',
  'chain.c',
  'context.c',
  'conv.c',
  'cost.c',
  'coverage.c',
  'crop.c',
  'error.c',
  'geometry.c',
  'network.c',
  'plan.c',
  'recycler.c',
  'staging.c',
  'tensor.c',
  'tiles.c',
  'upload.c',
  'workspace.c',
)
