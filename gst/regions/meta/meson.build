# These go into libgstcrops, so that a process has one copy of the meta.
region_meta_sources = files('../fields.c', '../move.c', '../region.c', '../result.c',
  'anchor.c', 'matching.c', 'meta.c', 'params.c', 'roi.c', 'standard.c', 'survey.c')
if not gst_analytics_dep.found()
  region_meta_sources += files('analytics-absent.c')
elif gst_analytics_dep.version().version_compare('>= 1.26')
  region_meta_sources += files('analytics.c', 'oriented.c')
else
  region_meta_sources += files('analytics.c', 'oriented-absent.c')
endif
region_meta_sources += files('../skipped.c')
