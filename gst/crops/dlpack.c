#include "gst/crops/dlpack.h"

#include "ops/error.h"

/* The binary layout of DLPack 1.0. */
enum {
  DEVICE_CPU = 1,
  DEVICE_CUDA = 2
};
enum {
  CODE_UINT = 1,
  CODE_FLOAT = 2
};
enum {
  FLAG_READ_ONLY = 1
};

typedef struct {
  gconstpointer data;
  gint32 device_type, device_id;
  gint32 rank;
  guint8 code, bits;
  guint16 lanes;
  gint64 *shape, *strides;
  guint64 offset_bytes;
} Tensor;

typedef struct Unversioned {
  Tensor tensor;
  CcrLoan *loan;
  void (*deleter) (struct Unversioned *self);
} Unversioned;

typedef struct Versioned {
  guint32 major, minor;
  CcrLoan *loan;
  void (*deleter) (struct Versioned *self);
  guint64 flags;
  Tensor tensor;
} Versioned;

#define UNVERSIONED_NAME "dltensor"
#define VERSIONED_NAME "dltensor_versioned"

/* cudaStreamLegacy and cudaStreamPerThread. */
#define LEGACY_STREAM GINT_TO_POINTER (1)
#define PER_THREAD_STREAM GINT_TO_POINTER (2)

struct CcrLoan {
  Unversioned unversioned;
  Versioned versioned;
  gint64 shape[4], strides[4];
  GstCrops *crops;
  GstMapInfo map;  /* of a loan on the host */
  gpointer stream; /* of a loan on the device */
};

static CcrCapsuleApi capsules;

void
ccr_loan_init (const CcrCapsuleApi *api)
{
  capsules = *api;
}

static void
end_loan (CcrLoan *loan)
{
  if (loan->map.memory != NULL)
    gst_memory_unmap (loan->map.memory, &loan->map);
  if (loan->stream != NULL)
    gst_crops_release_device (loan->crops, loan->stream);
  gst_crops_unref (loan->crops);
  g_free (loan);
}

static void
delete_unversioned (Unversioned *self)
{
  end_loan (self->loan);
}

static void
delete_versioned (Versioned *self)
{
  end_loan (self->loan);
}

static CcrLoan *
new_loan (GstCrops *crops, gconstpointer data, gint32 device_type, gint32 device_id)
{
  const GstCropsInfo *info = gst_crops_get_info (crops);
  CcrLoan *loan = g_new0 (CcrLoan, 1);
  loan->crops = gst_crops_ref (crops);

  gint64 stride = 1;
  for (int axis = 3; axis >= 0; axis--) {
    loan->shape[axis] = (gint64) info->dims[axis];
    loan->strides[axis] = stride;
    stride *= loan->shape[axis];
  }

  const gboolean bytes = info->data_type == GST_CROPS_DATA_TYPE_UINT8;
  const guint8 float_bits = info->data_type == GST_CROPS_DATA_TYPE_FLOAT16 ? 16 : 32;
  const Tensor tensor = {
    .data = data,
    .device_type = device_type,
    .device_id = device_id,
    .rank = 4,
    .code = bytes ? CODE_UINT : CODE_FLOAT,
    .bits = bytes ? 8 : float_bits,
    .lanes = 1,
    .shape = loan->shape,
    .strides = loan->strides,
  };
  loan->unversioned = (Unversioned){ tensor, loan, delete_unversioned };
  loan->versioned = (Versioned){ 1, 0, loan, delete_versioned, FLAG_READ_ONLY, tensor };
  return loan;
}

CcrLoan *
ccr_loan_host (GstCrops *crops, GError **error)
{
  GstMemory *memory = gst_crops_get_memory (crops);
  GstMapInfo map = GST_MAP_INFO_INIT;
  if (memory != NULL && !gst_memory_map (memory, &map, GST_MAP_READ)) {
    ccr_fail (error, CCR_ERROR_DEVICE, "the crops could not be downloaded; the log says why");
    return NULL;
  }
  CcrLoan *loan = new_loan (crops, map.data, DEVICE_CPU, 0);
  loan->map = map;
  return loan;
}

CcrLoan *
ccr_loan_device (GstCrops *crops, gpointer stream, GError **error)
{
  const GstCropsInfo *info = gst_crops_get_info (crops);
  if (info->count == 0)
    return new_loan (crops, NULL, DEVICE_CUDA, info->device_id);

  gconstpointer data = gst_crops_acquire_device (crops, stream, error);
  if (data == NULL)
    return NULL;
  CcrLoan *loan = new_loan (crops, data, DEVICE_CUDA, info->device_id);
  /* The loan may end on another thread. The legacy stream waits for every thread's own. */
  loan->stream = stream == NULL || stream == PER_THREAD_STREAM ? LEGACY_STREAM : stream;
  return loan;
}

/* A consumer renames the capsule when it takes over the loan. */
static void
destroy_capsule (gpointer capsule)
{
  if (capsules.is_valid (capsule, VERSIONED_NAME))
    delete_versioned (capsules.get_pointer (capsule, VERSIONED_NAME));
  else if (capsules.is_valid (capsule, UNVERSIONED_NAME))
    delete_unversioned (capsules.get_pointer (capsule, UNVERSIONED_NAME));
}

gpointer
ccr_loan_to_capsule (CcrLoan *loan, gboolean versioned)
{
  gpointer capsule = versioned
                         ? capsules.create (&loan->versioned, VERSIONED_NAME, destroy_capsule)
                         : capsules.create (&loan->unversioned, UNVERSIONED_NAME, destroy_capsule);
  if (capsule == NULL)
    end_loan (loan);
  return capsule;
}
