# Each folder adds static libraries, which libgstcrops links whole.
ops_libs = []
ops_deps = [glib_dep, m_dep, dependency('threads')]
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
  'tensor.c',
  'upload.c',
  'workspace.c',
)
