/* The plugin's elements, one a file. */
#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE (cudacropresize);
GST_ELEMENT_REGISTER_DECLARE (roiattach);
GST_ELEMENT_REGISTER_DECLARE (roimerge);
GST_ELEMENT_REGISTER_DECLARE (cropsink);
GST_ELEMENT_REGISTER_DECLARE (cropmosaic);
GST_ELEMENT_REGISTER_DECLARE (cropsplit);

/* The author in each element's metadata. */
#define CCR_AUTHOR "The cudacropresize authors"
