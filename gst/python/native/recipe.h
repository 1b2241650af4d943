/* The properties of cudacropresize, checked and parsed, with no element to hold them. */
#pragma once

#include "gst/cropper/snapshot.h"
#include "gst/python/native/export.h"

/* Immutable, so any thread may hold a reference. */
typedef struct {
  CcrSettings *settings;
  CcrSnapshot *snapshot;
  const char *doubt; /* something that is allowed but is likely a mistake, or NULL */
} CcrRecipe;

/* `words` has a property's name and then its value, for each, and ends with NULL. Blocks on the
 * file of conv-model. */
CCR_FOR_PYTHON CcrRecipe *ccr_recipe_new (const char *const *words, GError **error);
#define ccr_recipe_ref(recipe) g_atomic_rc_box_acquire (recipe)
CCR_FOR_PYTHON void ccr_recipe_unref (CcrRecipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrRecipe, ccr_recipe_unref)

CCR_FOR_PYTHON const char *ccr_recipe_doubt (const CcrRecipe *recipe);
