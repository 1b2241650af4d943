#include "gst/python/native/recipe.h"

#include "gst/cropper/parse.h"

static gboolean
refuse_choice (const char *name, const char *text, GParamSpec *spec, GError **error)
{
  const GEnumClass *choices = G_PARAM_SPEC_ENUM (spec)->enum_class;
  g_autoptr (GString) nicks = g_string_new (NULL);

  for (guint i = 0; i < choices->n_values; i++)
    g_string_append_printf (nicks, "%s%s", i > 0 ? ", " : "", choices->values[i].value_nick);
  return CCR_REFUSE (error, "%s is \"%s\"; give one of %s", name, text, nicks->str);
}

static gboolean
set_from_text (CcrProperties *properties, GObjectClass *klass, const char *name, const char *text,
               GError **error)
{
  const CcrProperty *property = ccr_properties_find (ccr_cropper_properties, name);
  g_auto (GValue) value = G_VALUE_INIT;

  if (property == NULL)
    return CCR_REFUSE (
        error, "there is no property \"%s\"; gst-inspect-1.0 cudacropresize lists them", name);

  GParamSpec *spec = g_object_class_find_property (klass, name);
  g_value_init (&value, spec->value_type);
  if (property->type == G_TYPE_STRING) {
    g_value_set_string (&value, text);
  } else if (property->type == G_TYPE_ENUM) {
    const GEnumValue *choice =
        g_enum_get_value_by_nick (G_PARAM_SPEC_ENUM (spec)->enum_class, text);
    if (choice == NULL)
      return refuse_choice (name, text, spec, error);
    g_value_set_enum (&value, choice->value);
  } else if (*text == '\0' || !gst_value_deserialize (&value, text)) {
    return CCR_REFUSE (error, "%s is \"%s\"; give %s", name, text,
                       property->type == G_TYPE_BOOLEAN  ? "True or False"
                       : property->type == G_TYPE_DOUBLE ? "a number"
                                                         : "a whole number within its range");
  }

  g_autofree char *fault = ccr_property_fault (property, &value);
  if (fault != NULL)
    return CCR_REFUSE (error, "%s", fault);
  ccr_property_set (property, properties, &value);
  return TRUE;
}

static gboolean
parse (CcrRecipe *recipe, CcrProperties *properties, const char *const *words, GError **error)
{
  g_autoptr (GTypeClass) klass = g_type_class_ref (g_type_from_name ("GstCudaCropResize"));

  ccr_properties_init (ccr_cropper_properties, properties);
  for (; *words != NULL; words += 2)
    if (!set_from_text (properties, G_OBJECT_CLASS (klass), words[0], words[1], error))
      return FALSE;
  recipe->settings = ccr_settings_new (properties, error);
  if (recipe->settings == NULL)
    return FALSE;
  recipe->doubt = ccr_settings_doubt (properties, recipe->settings);
  recipe->snapshot = ccr_snapshot_new (properties, recipe->settings, error);
  return recipe->snapshot != NULL;
}

CcrRecipe *
ccr_recipe_new (const char *const *words, GError **error)
{
  g_autoptr (CcrRecipe) recipe = g_atomic_rc_box_new0 (CcrRecipe);
  CcrProperties properties = { 0 };
  const gboolean parsed = parse (recipe, &properties, words, error);

  ccr_properties_clear (ccr_cropper_properties, &properties);
  return parsed ? g_steal_pointer (&recipe) : NULL;
}

static void
clear_recipe (gpointer data)
{
  CcrRecipe *recipe = data;

  g_clear_pointer (&recipe->snapshot, ccr_snapshot_unref);
  g_clear_pointer (&recipe->settings, ccr_settings_free);
}

void
ccr_recipe_unref (CcrRecipe *recipe)
{
  g_atomic_rc_box_release_full (recipe, clear_recipe);
}

const char *
ccr_recipe_doubt (const CcrRecipe *recipe)
{
  return recipe->doubt;
}
