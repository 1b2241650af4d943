plugin_sources += files('consumer.c', 'folder.c', 'picture.c', 'record.c', 'sheet.c')
