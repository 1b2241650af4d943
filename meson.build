project('cudacropresize', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
root_inc = include_directories('.')

# Taps follow libraries that settle ties in float64, so no product may fuse with a sum unasked.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno', '-fno-plt',
  '-Wno-unused-parameter', '-DG_LOG_DOMAIN="cudacropresize"', language: 'c')

# For the library and the plugin, where a frame passes through many small functions.
lto_args = []
if get_option('optimization') in ['2', '3'] and get_option('b_sanitize') == 'none'
  lto_args = cc.get_supported_link_arguments('-flto=auto')
endif

gst_version = '>= 1.22'
m_dep = cc.find_library('m')
glib_dep = dependency('glib-2.0', version: '>= 2.74')
json_dep = dependency('json-glib-1.0')
gst_dep = dependency('gstreamer-1.0', version: gst_version)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version)
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version, required: get_option('tests'))
gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, required: get_option('tests'))
gst_analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24', required: false)

config = configuration_data()
config.set_quoted('PACKAGE', meson.project_name())
config.set_quoted('VERSION', meson.project_version())

subdir('cuda')
subdir('ops')
subdir('gst')
if gst_check_dep.found() and gst_app_dep.found()
  # The tests, and the programs that they run.
  test_programs = []
  subdir('pipelines')
  subdir('tests')
endif

configure_file(output: 'config.h', configuration: config)
