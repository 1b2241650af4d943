# CC=clang meson setup build-fuzz -Dfuzz=true -Db_sanitize=address,undefined -Db_lundef=false \
#   -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
# ninja -C build-fuzz fuzzers
# mkdir corpus && build-fuzz/tests/fuzz/fuzz-detections -max_total_time=600 corpus tests/fuzz/seeds/detections
if not get_option('fuzz')
  subdir_done()
endif
if not ' '.join(get_option('c_args')).contains('fuzzer-no-link')
  error('fuzz=true needs clang and -Dc_args=-fsanitize=fuzzer-no-link; see tests/fuzz/meson.build')
endif

harnesses = {
  'detections': [],
  'onnx': [],
  'properties': files(
    '../../gst/crop-stage/parse.c',
    '../../gst/crop-stage/properties.c',
    '../../gst/crop-stage/settings.c',
    '../../gst/regions/select.c',
  ),
}
fuzzers = []
foreach name, sources : harnesses
  fuzzers += executable('fuzz-' + name, name + '.c', 'harness.c', sources,
    dependencies: regions_dep,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
alias_target('fuzzers', fuzzers)
