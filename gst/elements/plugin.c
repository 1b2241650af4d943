/* Makes no CUDA call: the registry loads plugins in a forked scanner, and caches what it finds. */
#include "config.h"

#include "gst/elements/elements.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  return TRUE CCR_REGISTER_ELEMENTS;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cudacropresize,
                   "Crops, resizes and normalises every region of a frame", plugin_init, VERSION,
                   "MIT/X11", PACKAGE, "Unknown package origin")
