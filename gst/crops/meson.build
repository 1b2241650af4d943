crops_sources = files('crops.c', 'description.c', 'dlpack.c', 'memory.c', 'meta.c', 'reader.c',
  'regions.c', 'rows.c')

# Never unloaded: it registers types, and its threads and memory may outlive whoever opened it.
crops_lib = shared_library('gstcrops-1.0', crops_sources, region_meta_sources, ops_sources,
  cuda_sources,
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'symbols.map', '-Wl,-z,nodelete',
    lto_args],
  override_options: ['optimization=3'],
  c_args: ['-fno-semantic-interposition', lto_args],
  link_depends: 'symbols.map',
  include_directories: root_inc,
  link_whole: ops_libs,
  dependencies: [gst_video_dep, gst_analytics_dep, ops_deps, cuda_dep],
  version: '0.1.0',
  install: true,
)
crops_dep = declare_dependency(link_with: crops_lib, include_directories: root_inc,
  dependencies: gst_dep)

install_headers('crops.h', subdir: 'gstreamer-1.0/gst/crops')
import('pkgconfig').generate(
  name: 'GStreamer crops library',
  description: 'Typed access to the crops that cudacropresize attaches to buffers',
  filebase: 'gstreamer-crops-1.0',
  subdirs: 'gstreamer-1.0',
  requires: 'gstreamer-1.0',
  libraries: ['-L${libdir}', '-lgstcrops-1.0'],
)
