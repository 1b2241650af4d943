detection_file_sources = files('detections.c', 'folder.c', 'json.c', 'lookup.c', 'names.c',
  'number.c', 'reader.c', 'results.c', 'sniff.c', 'table.c', 'text.c')
foreach name : ['coco', 'columns', 'csv', 'cvat', 'dlstreamer', 'foreign', 'jsonl', 'kitti', 'mot',
  'ssd', 'vatic', 'visdrone', 'yolo']
  detection_file_sources += files('formats' / name + '.c')
endforeach
