/* NPP's chain: convert the frame, resize the boxes as a batch, normalise. It is loaded by name and
 * declared here, so that the benchmark builds where NPP is not installed. */
#include <dlfcn.h>

#include "tests/bench/gpu/bench.h"

#define NPP_LINEAR 2

typedef struct {
  int width, height;
} NppSize;

typedef struct {
  void *data;
  int step_bytes;
  NppSize size;
} NppImage;

typedef struct {
  int from[4], to[4];
} NppRectangles;

typedef struct {
  cudaStream_t stream;
  int device, multiprocessors, threads_a_multiprocessor, threads_a_block;
  size_t shared_bytes_a_block;
  int major, minor;
  unsigned stream_flags;
  int reserved;
} NppContext;

typedef struct {
  const Workload *work;
  int (*convert) (const guint8 *const planes[2], int step_bytes, guint8 *to, int to_step_bytes,
                  NppSize size, NppContext context);
  int (*resize) (int width, int height, NppImage *from, NppImage *to, NppRectangles *rectangles,
                 unsigned count, int interpolation, NppContext context);
  NppContext context;
  guint8 *rgb, *resized;
  NppImage *images; /* at the device: sources, then destinations. They never change */
  NppRectangles *rectangles, *host_rectangles;
} Npp;

static gpointer
find (const char *library, const char *symbol)
{
  g_autofree char *name = g_strdup_printf ("%s.so.%d", library, CUDART_VERSION / 1000);
  void *handle = dlopen (name, RTLD_NOW);

  return handle ? dlsym (handle, symbol) : NULL;
}

static void
allocate (Npp *npp)
{
  const Case *what = &npp->work->what;
  const NppSize frame = { what->width, what->height };
  const NppSize crop = { what->sampling.crop_width, what->sampling.crop_height };
  const gsize count = what->count, crop_bytes = (gsize) 3 * crop.width * crop.height;
  g_autofree NppImage *images = g_new (NppImage, 2 * count);
  struct cudaDeviceProp gpu;

  CHECK (cudaGetDeviceProperties (&gpu, 0));
  npp->context = (NppContext){ npp->work->stream,
                               0,
                               gpu.multiProcessorCount,
                               gpu.maxThreadsPerMultiProcessor,
                               gpu.maxThreadsPerBlock,
                               gpu.sharedMemPerBlock,
                               gpu.major,
                               gpu.minor,
                               cudaStreamNonBlocking,
                               0 };
  CHECK (cudaMalloc ((void **) &npp->rgb, (gsize) 3 * frame.width * frame.height));
  CHECK (cudaMalloc ((void **) &npp->resized, count * crop_bytes));
  CHECK (cudaMalloc ((void **) &npp->images, 2 * count * sizeof *images));
  CHECK (cudaMalloc ((void **) &npp->rectangles, count * sizeof (NppRectangles)));
  CHECK (
      cudaMallocHost ((void **) &npp->host_rectangles, BOX_SETS * count * sizeof (NppRectangles)));

  for (gsize i = 0; i < count; i++) {
    images[i] = (NppImage){ npp->rgb, 3 * frame.width, frame };
    images[count + i] = (NppImage){ npp->resized + i * crop_bytes, 3 * crop.width, crop };
  }
  CHECK (cudaMemcpy (npp->images, images, 2 * count * sizeof *images, cudaMemcpyHostToDevice));
  for (gsize i = 0; i < BOX_SETS * count; i++) {
    const CcrBox *box = &npp->work->outlines[i].box;
    npp->host_rectangles[i] =
        (NppRectangles){ { (int) box->x, (int) box->y, (int) box->w, (int) box->h },
                         { 0, 0, crop.width, crop.height } };
  }
}

static void
crop (const Npp *npp, const guint8 *source, gint turn)
{
  const Workload *work = npp->work;
  const gint width = work->what.width, height = work->what.height, count = work->what.count;
  const guint8 *const planes[2] = { source, source + (gsize) width * height };

  CHECK (cudaMemcpyAsync (npp->rectangles, npp->host_rectangles + (gsize) (turn % BOX_SETS) * count,
                          count * sizeof (NppRectangles), cudaMemcpyHostToDevice, work->stream));
  CHECK (
      npp->convert (planes, width, npp->rgb, 3 * width, (NppSize){ width, height }, npp->context));
  CHECK (npp->resize (work->out.width, work->out.height, npp->images, npp->images + count,
                      npp->rectangles, count, NPP_LINEAR, npp->context));
  launch_normalize (workload_output (work, turn), npp->resized, count,
                    work->out.width * work->out.height, imagenet.mean, imagenet.std, work->stream);
}

/* NPP has a matrix and a sampling grid of its own, so it is compared loosely, on a smooth frame. */
static void
check (const Npp *npp)
{
  const Workload *work = npp->work;
  const gsize width = work->what.width, luma_bytes = width * work->what.height;
  g_autofree guint8 *frame = g_malloc (work->source_bytes);
  g_autofree guint8 *bytes = g_malloc (work->out_bytes);
  CcrMap out = work->out;
  guint8 *source;
  double difference = 0;

  memset (frame, 128, work->source_bytes);
  for (gsize y = 0, i = 0; i < luma_bytes; y++)
    for (gsize x = 0; x < width; x++)
      frame[i++] = (guint8) (128 + 40 * sin ((double) x / 30) + 40 * sin ((double) y / 50));
  CHECK (cudaMalloc ((void **) &source, work->source_bytes));
  CHECK (cudaMemcpy (source, frame, work->source_bytes, cudaMemcpyHostToDevice));
  CHECK (cudaDeviceSynchronize ());
  crop (npp, source, 0);
  CHECK (cudaDeviceSynchronize ());
  CHECK (cudaMemcpy (bytes, work->outputs, work->out_bytes, cudaMemcpyDeviceToHost));
  CHECK (cudaFree (source));

  out.data = bytes;
  g_autoptr (Values) actual = values_read (&out), expected = crop_on_cpu (work, frame);
  for (gsize i = 0; i < actual->count; i++)
    difference += fabs (actual->data[i] - expected->data[i]) / (double) actual->count;
  g_assert_cmpfloat (difference * imagenet.std[0], <, 8);
}

static void
run (gpointer state, gint turn)
{
  const Npp *npp = state;

  crop (npp, workload_source (npp->work, turn), turn);
}

void
bench_npp (const Workload *work)
{
  Npp npp = { .work = work,
              .convert = find ("libnppicc", "nppiNV12ToRGB_8u_P2C3R_Ctx"),
              .resize = find ("libnppig", "nppiResizeBatch_8u_C3R_Advanced_Ctx") };

  if (npp.convert == NULL || npp.resize == NULL) {
    g_printerr ("%s: NPP is not installed\n", work->name);
    return;
  }
  /* Its batch call refuses a batch of one. */
  if (work->what.count == 1)
    return;
  allocate (&npp);
  check (&npp);
  measure (work, "NPP", run, &npp);
  cudaFree (npp.rgb);
  cudaFree (npp.resized);
  cudaFree (npp.images);
  cudaFree (npp.rectangles);
  cudaFreeHost (npp.host_rectangles);
}
