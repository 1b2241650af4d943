# Each folder adds static libraries, which libgstcrops links whole.
ops_libs = []
ops_deps = [glib_dep, m_dep]
foreach folder : ['cpu', 'onnx']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach

ops_sources = files(
  'chain.c',
  'error.c',
)
