plugin_sources += files('cropinfer.c', 'cropmosaic.c', 'cropsink.c', 'cropsplit.c',
  'cudacropresize.c', 'roiattach.c', 'roidetect.c', 'roiencode.c', 'roimerge.c', 'roioverlay.c',
  'roitrack.c')

plugin = shared_library('gstcudacropresize', 'plugin.c', plugin_sources,
  dependencies: plugin_deps,
  c_args: lto_args,
  link_args: lto_args,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
