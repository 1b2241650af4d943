subdir('crops')

# Each folder adds its helpers to the plugin.
plugin_sources = []
plugin_deps = [crops_dep, gst_base_dep, gst_video_dep, json_dep, m_dep]
foreach folder : ['regions', 'crop-stage', 'output', 'python']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
subdir('elements')
