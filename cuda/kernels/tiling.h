/* How upright crops are cut into tiles, one for each block, and what a block keeps in shared
 * memory. cuda/tiles/ chooses, and the kernels follow. */
#pragma once

#include "ops/geometry/window.h"

#define CCR_TILE_THREADS 256
#define CCR_TILE_BLOCKS 4  /* that a multiprocessor runs at once */
#define CCR_CUBIC_BLOCKS 3 /* likewise for Pillow's bicubic, where more would spill registers */

/* So many windows fit a kernel's arguments. A larger batch takes several launches. */
#define CCR_MAX_TILED 256

/* Of the index from parts to windows, which is written a word at a time. */
#define CCR_INDEX_ENTRIES 256
#define CCR_INDEX_WORD 8

#define CCR_PADDING_ROWS 8 /* of the grid, for each row of the batch that has no crop */

/* Of shared memory, beside what is counted below in vectors of 16 bytes. */
#define CCR_TILE_STATIC_BYTES 1536

/* For crop-upright.cu: a strip's lines, and the vectors that hold four samples of all of them. */
#define CCR_STRIP_LINES 16
#define CCR_QUAD_VECTORS (3 * CCR_STRIP_LINES + 1)

/* For crop-pil-cubic.cu: the largest tile. */
#define CCR_CUBIC_COLUMNS 128
#define CCR_CUBIC_ROWS 128

typedef enum {
  CCR_READS_QUADS,    /* every sample of a line, four at a time */
  CCR_READS_TAPS,     /* those under the taps, which skip most */
  CCR_READS_UNSTAGED, /* one output's taps are more than shared memory holds */
} CcrReading;

/* A window and its tiles. Their axis 0, and the window's, is the one that a stored row runs along,
 * and for Pillow's bicubic always x. A row of the grid makes a part: a stack of tiles of two
 * strips, half a stack of those of one, or one tile of bicubic. Parts are numbered through the
 * windows. */
typedef struct {
  CcrFixed step[2];
  int16_t lo[2], hi[2];
  int32_t first_part, end_part;
  uint16_t size[2];    /* a tile's outputs; a multiple of 4, and of 2 */
  uint16_t depths[2];  /* of the tables: pairs of taps an output, or for bicubic vectors a band */
  uint16_t rest_bytes; /* from here to its CcrWindowRest; or 0 if it `is_stretched` */
  uint8_t filter, rounds;
  uint8_t row;       /* of the batch */
  uint8_t reading;   /* CcrReading */
  uint8_t quads;     /* of samples in a line, at most */
  bool is_dense : 1; /* its taps skip few rows */
  bool is_usual : 1; /* from NV12 to NCHW in colour, by two taps an axis; it may then be tall */
  bool shifts : 1;   /* a usual tile's stores, so that they start on a sector of memory */
} CcrTiled;

/* What most windows go without, since a launch takes longer with every kilobyte of arguments. */
typedef struct {
  CcrFixed start[2];
  int32_t lo[2], hi[2], resized[2], cut[2];
  uint16_t offset[2], length[2];
} CcrWindowRest;

/* Shown sample i of an axis is stored as origin + sign * i. */
typedef struct {
  int32_t size, origin, sign;
} CcrShownAxis;

/* What a launch's tiles have in common. */
typedef struct {
  int32_t n_parts, blocks_a_part; /* later rows of the grid zero the batch's padding */
  int32_t outputs[2];             /* of a crop, by the tiles' axes */
  CcrShownAxis shown[2];          /* likewise */
  bool transposes;                /* the frame's shown x runs along its stored y */
  bool stores_twos, stores_fours; /* whether so many neighbours in a row can be stored at once */
  /* So many blocks prefetch: some rows of the frame each, or their tile and a later window. */
  int32_t n_fetching, fetched_rows, first_later;
  int32_t shared_bytes, window_bytes;
  uint8_t index_shift;
  uint8_t index[CCR_INDEX_ENTRIES + CCR_INDEX_WORD - 1]; /* the window of part i << index_shift */
} CcrTiling;

/* A row that crop-pil-cubic.cu has filtered is [four columns][channel], made odd for the banks. */
CCR_INLINE int32_t
ccr_row_vectors (const CcrTiled *tiled)
{
  return tiled->size[0] / 4 * 3 | 1;
}
