detection_file_sources = files(
  'cells.c',
  'columns.c',
  'csv.c',
  'detections.c',
  'dlstreamer.c',
  'fixed.c',
  'lines.c',
  'number.c',
  'reader.c',
  'records.c',
  'sniff.c',
  'yolo.c',
)
