/* A frame's regions, whichever metadata or file they came from. */
#pragma once

#include "gst/regions/result.h"
#include "ops/types.h"

/* For each region. Dense face meshes have about 500. */
#define CCR_MAX_POINTS 1024

typedef struct {
  CcrBox box;                    /* in frame pixels, unrotated; may hold anything, even NaN */
  double angle;                  /* clockwise radians about the centre */
  GQuark label;                  /* or 0 */
  gint class_index;              /* the number of the class that the label names, or -1 */
  double confidence;             /* or NaN */
  gint64 track;                  /* or -1 */
  guint first_point, n_points;   /* in its list's `points` */
  gint id, parent;               /* unique on its frame, and another region's; each may be -1 */
  gint standard_id;              /* of its ROI, or else of its analytics detection */
  gint roi;                      /* its ROI's place among the buffer's, or -1 */
  gint detection;                /* the id of its analytics detection, or below 0 */
  guint first_result, n_results; /* in its list's `results` */
  gconstpointer roi_hint;        /* where its ROI was last seen; only ever to prefetch */
} CcrRegion;

static inline CcrRegion
ccr_region_of_box (const CcrBox *box)
{
  return (CcrRegion){ .box = *box,
                      .class_index = -1,
                      .confidence = __builtin_nan (""),
                      .track = -1,
                      .id = -1,
                      .parent = -1,
                      .roi = -1,
                      .detection = -1 };
}

/* Made once and cleared for each frame, so that a steady stream allocates nothing. */
typedef struct {
  GArray *regions;    /* of CcrRegion */
  GArray *points;     /* of CcrPoint, in frame pixels */
  GPtrArray *results; /* of GstCropsResult, each a reference */
  GArray *scratch;    /* of guint, for whoever fills the list */
} CcrRegionList;

CcrRegionList *ccr_region_list_new (void);
#define ccr_region_list_ref(list) g_atomic_rc_box_acquire (list)
void ccr_region_list_unref (CcrRegionList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrRegionList, ccr_region_list_unref)

void ccr_region_list_clear (CcrRegionList *list);

/* Makes the list a copy of another, and returns it. */
CcrRegionList *ccr_region_list_assign (CcrRegionList *list, const CcrRegionList *other);

/* Gives a region the label, class, confidence, angle and track that it lacks and the other has. */
void ccr_region_complete (CcrRegion *region, const CcrRegion *other);

/* Only for a region that has results. */
static inline const GstCropsResult *const *
ccr_region_results (const CcrRegionList *list, const CcrRegion *region)
{
  return (const GstCropsResult *const *) list->results->pdata + region->first_result;
}

static inline const GstCropsResult *
ccr_region_result (const CcrRegionList *list, const CcrRegion *region, guint index)
{
  return list->results->pdata[region->first_result + index];
}

/* The region's result of this name, or NULL. */
const GstCropsResult *ccr_region_find_result (const CcrRegionList *list, const CcrRegion *region,
                                              const char *name);

/* Only for a region that has points. */
static inline CcrPoint *
ccr_region_points (const CcrRegionList *list, const CcrRegion *region)
{
  return &g_array_index (list->points, CcrPoint, region->first_point);
}

/* The region with this id, or NULL. */
CcrRegion *ccr_region_list_find (const CcrRegionList *list, gint id);

/* Moves the points of every region and of every result. */
void ccr_region_list_move_points (CcrRegionList *list, const CcrMove *move);

/* Gives a region of the list a reference to the result, in place of any of the same name. */
void ccr_region_set_result (CcrRegionList *list, CcrRegion *region, const GstCropsResult *result);

/* Gives a region of the list these points, in place of those that it had. */
void ccr_region_set_points (CcrRegionList *list, CcrRegion *region, const CcrPoint *points,
                            guint count);

/* Appends a region with this box and nothing else known. Valid until the next append. */
CcrRegion *ccr_region_list_add (CcrRegionList *list, const CcrBox *box);

/* Producers spell "no label" as 0 or as the empty string; a region has 0 for both. */
static inline GQuark
ccr_label_or_none (GQuark label)
{
  const char *text = g_quark_to_string (label);

  return text != NULL && text[0] != '\0' ? label : 0;
}
