test_deps = [crops_dep, gst_check_dep, gst_base_dep, gst_video_dep, gst_app_dep, m_dep]
# -Dwerror=true is for the product's source.
test_deps += declare_dependency(compile_args: '-Wno-error')
if get_option('b_sanitize').contains('address')
  test_deps += declare_dependency(sources: files('lsan.c'))
endif
subdir('support')
subdir('unit')
subdir('element')
subdir('regions')
subdir('output')
subdir('tracking')
subdir('endurance')
subdir('models')
subdir('interface')
subdir('fuzz')
subdir('bench')

fs = import('fs')
test_env = environment({
  'CCR_BUILD_DIR': meson.project_build_root(),
  'GST_REGISTRY': meson.project_build_root() / 'registry.bin',
  'CK_DEFAULT_TIMEOUT': '0',
  'ORT_DISABLE_TELEMETRY': '1',
})
test_env.prepend('GST_PLUGIN_PATH', fs.parent(plugin.full_path()))
test_env.prepend('LD_LIBRARY_PATH', fs.parent(crops_lib.full_path()))
test_env.prepend('PYTHONPATH', meson.project_source_root() / 'gst/python')
in_source = {'workdir': meson.project_source_root(), 'timeout': 300, 'depends': plugin}

# One scan of the plugins, rather than one in every test at once. Only a program that has the
# sanitizer's runtime can load ours, and what the others do as they load is not ours to judge.
scan_env = test_env
scan_env.set('GST_REGISTRY_FORK', 'no')
scan_env.set('ASAN_OPTIONS', 'detect_leaks=0')
scan_env.set('TSAN_OPTIONS', 'report_bugs=0')
test('scan-plugins', describe_interface, suite: 'setup', env: scan_env, priority: 1,
  is_parallel: false, kwargs: in_source)

# A program's name says how it is run: test-* once, backend-test-* once for each back end, and
# cuda-test-* on the GPU. One whose name ends in -alone runs last, with nothing beside it.
backends = {'test': ['cpu'], 'backend': ['cpu', 'cuda'], 'cuda': ['cuda']}
foreach program : test_programs
  alone = program.name().endswith('-alone')
  foreach backend : backends.get(program.name().split('-')[0], [])
    backend_env = test_env
    backend_env.set('CCR_TEST_BACKEND', backend)
    test(program.name(), program, suite: [fs.name(fs.parent(program.full_path())), backend],
      env: backend_env, priority: alone ? -2 : 0, is_parallel: not alone, kwargs: in_source)
  endforeach
endforeach

# The Python is the first on the path when the test runs.
test('pytest', find_program('env'), args: ['python3', '-m', 'pytest'], suite: 'python',
  env: test_env, priority: -1, is_parallel: false,
  kwargs: in_source + {'timeout': 1200, 'depends': [plugin, test_programs]})

add_test_setup('asan', exclude_suites: ['python', 'cuda'], env: {
  'G_SLICE': 'always-malloc',
  # Its strstr() measures the whole text at each call, and the readers search megabytes.
  'ASAN_OPTIONS': 'intercept_strstr=0',
  'UBSAN_OPTIONS': 'print_stacktrace=1',
})

if get_option('b_sanitize').contains('thread')
  # Not -O2: its tail calls would hide the shim from the suppressions.
  tsan_glib = shared_module('tsan-glib', 'tsan-glib.c', name_prefix: '',
    c_args: ['-O1', '-fno-sanitize=thread'], link_args: '-fno-sanitize=thread',
    dependencies: gst_dep.partial_dependency(compile_args: true, includes: true))
  add_test_setup('tsan', exclude_suites: ['python', 'cuda'],
    exe_wrapper: ['env', 'LD_PRELOAD=' + tsan_glib.full_path()],
    env: {
      'G_SLICE': 'always-malloc',
      'CCR_TEST_CYCLES': '100',
      'CCR_SOAK_FRAMES': '1000',
      'TSAN_OPTIONS': 'halt_on_error=1 suppressions=tests/tsan.supp',
    })
endif

foreach tool : ['memcheck', 'racecheck', 'initcheck']
  add_test_setup(tool, exclude_suites: ['python', 'cpu'], timeout_multiplier: 2,
    exe_wrapper: ['compute-sanitizer', '--tool', tool, '--error-exitcode', '9',
      '--require-cuda-init', 'no'],
    env: {
      'CCR_TEST_CYCLES': '20',
      'CCR_SOAK_FRAMES': '400',
      # The tool keeps its own records on the program's heap.
      'CCR_SOAK_HEAP_MIB': tool == 'racecheck' ? '16384' : '256',
      'CCR_TEST_TAKE_TURNS': tool == 'racecheck' ? '1' : '0',
    })
endforeach
