/* Reads a model's outputs as `decode` says, into a result for each row. */
#pragma once

#include "gst/infer/labels.h"
#include "gst/regions/result.h"
#include "ops/model/model.h"

typedef enum {
  CCR_DECODE_RAW,
  CCR_DECODE_CLASSIFY,
  CCR_DECODE_MULTI_LABEL,
  CCR_DECODE_EMBEDDING,
  CCR_DECODE_HEATMAPS,
  CCR_DECODE_SIMCC,
  CCR_DECODE_POINTS,
  CCR_DECODE_CTC,
} CcrDecode;

typedef struct {
  CcrDecode decode;
  const char *decode_nick, *result_name; /* they live for ever */
  const CcrLabels *labels;
  guint top_k;
  double min_confidence;
} CcrAnswerParams;

/* One thread at a time may read; any may hold a reference. */
typedef struct CcrAnswers CcrAnswers;

/* A bit for each of the file's outputs that the `output` property names, or that can be read. */
gboolean ccr_answers_choose_outputs (const CcrModelFile *file, const char *names, guint64 *outputs,
                                     GError **error);

/* Takes the model's reference, even if it fails because no output fits. */
CcrAnswers *ccr_answers_new (CcrModel *model, const CcrAnswerParams *params, GError **error);
#define ccr_answers_ref(answers) g_atomic_rc_box_acquire (answers)
void ccr_answers_unref (CcrAnswers *answers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrAnswers, ccr_answers_unref)

CcrModel *ccr_answers_model (const CcrAnswers *answers);

/* The outputs that a job must bring back. */
guint64 ccr_answers_wanted (const CcrAnswers *answers);

/* NULL if the row's numbers are NaN, or mean nothing. */
GstCropsResult *ccr_answers_read (CcrAnswers *answers, const CcrJob *job, GstCrops *crops,
                                  guint row);
