register = ''
foreach element : ['cudacropresize', 'roiattach', 'roimerge', 'cropsink', 'cropmosaic', 'cropsplit']
  if fs.exists(element + '.c')
    plugin_sources += files(element + '.c')
    register += ' && GST_ELEMENT_REGISTER (@0@, plugin)'.format(element)
  endif
endforeach
config.set('CCR_REGISTER_ELEMENTS', register)

plugin = shared_library('gstcudacropresize', 'plugin.c', plugin_sources,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
