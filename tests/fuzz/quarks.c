/* Labels and tensor ids become quarks, and GLib leaks their table on purpose each time it is
 * outgrown. The linker's --wrap sends our calls here, where LeakSanitizer looks away. */
#include <glib.h>
#include <sanitizer/lsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
GQuark __real_g_quark_from_string (const char *text);
const char *__real_g_intern_string (const char *text);

GQuark
__wrap_g_quark_from_string (const char *text)
{
  __lsan_disable ();
  const GQuark quark = __real_g_quark_from_string (text);
  __lsan_enable ();
  return quark;
}

const char *
__wrap_g_intern_string (const char *text)
{
  __lsan_disable ();
  const char *interned = __real_g_intern_string (text);
  __lsan_enable ();
  return interned;
}
/* NOLINTEND(bugprone-reserved-identifier) */
