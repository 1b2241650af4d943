#include "gst/regions/files/number.h"

#include <math.h>
#include <string.h>

#define MAX_NUMBER_BYTES 128
#define MAX_EXACT_DIGITS 15
#define MINUS_SIGN "\u2212"

static CcrMark
mark_of (char c)
{
  return c == '.' ? CCR_MARK_POINT : c == ',' ? CCR_MARK_COMMA : CCR_MARK_NONE;
}

static gsize
count_digits (const char *text)
{
  gsize count = 0;

  while (g_ascii_isdigit (text[count]))
    count++;
  return count;
}

/* Nearly every number is a few digits with at most one mark. Both the digits and their power of
 * ten are then exact, so one division rounds as strtod() does, several times sooner. */
static gboolean
parse_plain (const char *text, CcrNumber *number)
{
  const char *digits = text + (*text == '-' || *text == '+');
  const gsize n_whole = count_digits (digits);
  const CcrMark mark = mark_of (digits[n_whole]);
  const gsize n_decimals =
      mark == CCR_MARK_POINT || mark == CCR_MARK_COMMA ? count_digits (digits + n_whole + 1) : 0;
  const char *end = digits + n_whole + (mark != CCR_MARK_NONE) + n_decimals;
  double value = 0, scale = 1;

  if (*end != '\0' || n_whole == 0 || n_whole + n_decimals > MAX_EXACT_DIGITS ||
      (mark == CCR_MARK_COMMA && n_decimals == 0))
    return FALSE;
  for (const char *c = digits; c < end; c++)
    value = g_ascii_isdigit (*c) ? value * 10 + (*c - '0') : value;
  for (gsize i = 0; i < n_decimals; i++)
    scale *= 10;

  *number = (CcrNumber){ .valid = TRUE,
                         .value = (*text == '-' ? -value : value) / scale,
                         .mark = mark,
                         .ambiguous = n_decimals == 3 && n_whole <= 3 && digits[0] != '0' };
  return TRUE;
}

/* Takes the separators out of 1,234.5, 1.234,5, 1 234,5, 1'234.5 and 1,234,567. */
static void
remove_grouping (char *digits)
{
  const gsize n_first = count_digits (digits);
  const char separator = digits[n_first];
  const char *in = digits + n_first;
  gsize n_groups = 0;

  if (n_first == 0 || n_first > 3 || digits[0] == '0' || separator == '\0' ||
      strchr (".,' ", separator) == NULL)
    return;
  for (; *in == separator && count_digits (in + 1) == 3; in += 4)
    n_groups++;
  if (*in == separator ||
      (n_groups == 1 && mark_of (separator) != CCR_MARK_NONE && mark_of (*in) == CCR_MARK_NONE))
    return;

  for (gsize group = 0; group < n_groups; group++)
    memmove (digits + n_first + 3 * group, digits + n_first + 4 * group + 1, 3);
  memmove (digits + n_first + 3 * n_groups, in, strlen (in) + 1);
}

static CcrNumber
parse_ascii (char *text)
{
  char *digits = text + (*text == '-' || *text == '+');
  CcrNumber number = { 0 };
  char *end;

  if (parse_plain (text, &number))
    return number;
  remove_grouping (digits);

  char *mark = digits + count_digits (digits);
  number.mark = mark_of (*mark);
  if (number.mark == CCR_MARK_COMMA && g_ascii_isdigit (mark[1]))
    *mark = '.';
  /* strtod() would take hexadecimal too. */
  if (g_ascii_tolower (*mark) == 'x')
    return number;

  number.value = g_ascii_strtod (text, &end);
  if (end == text)
    return number;
  if (strcmp (end, "%") == 0 || strcmp (end, " %") == 0)
    number.value /= 100;
  else if (*end != '\0')
    return number;
  number.valid = TRUE;
  return number;
}

CcrNumber
ccr_number_parse (const char *text)
{
  CcrNumber number = { 0 };
  char copy[MAX_NUMBER_BYTES];

  if (parse_plain (text, &number) || g_strlcpy (copy, text, sizeof copy) >= sizeof copy)
    return number;
  if (g_str_is_ascii (text))
    return parse_ascii (copy);

  /* Full-width digits and no-break spaces become plain ones. */
  g_autofree char *folded =
      g_utf8_validate (text, -1, NULL) ? g_utf8_normalize (text, -1, G_NORMALIZE_NFKC) : NULL;
  if (folded == NULL)
    return number;
  char *start = folded + strspn (folded, " ");
  g_strchomp (start);
  if (g_str_has_prefix (start, MINUS_SIGN)) {
    start += strlen (MINUS_SIGN) - 1;
    *start = '-';
  }
  return parse_ascii (start);
}

gboolean
ccr_is_absent (const char *text)
{
  static const char *const words[] = {
    "", "-", "n/a", "#n/a", "na", "<na>", "nan", "none", "null"
  };

  if (g_ascii_isdigit (text[0]))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++) {
    if (g_ascii_strcasecmp (text, words[i]) == 0)
      return TRUE;
  }
  return FALSE;
}

gboolean
ccr_is_whole (double value)
{
  return fabs (value) <= 0x1p53 && value == floor (value);
}
