/* The suite's kernels whose threads are independent. Whoever includes this file defines the words
 * in capitals, as suite.gpu.c does. Each kernel takes its output, its inputs and a size. */

KERNEL(triad, GLOBAL double *a, GLOBAL const double *b, GLOBAL const double *c, int n) {
  long i = GLOBAL_X;
  if (i < n)
    a[i] = b[i] + TRIAD_SCALE * c[i];
}

#define CHECK_INDEX(array, i)                                                                      \
  if ((i) < (array).low || (i) > (array).high)                                                     \
  HALT("index %ld is out of bounds, which end at %ld", i, (array).high)
#define ELEMENT(array, i) ((GLOBAL double *)(array).data)[((i) - (array).low) * (array).stride]

KERNEL(descriptors, descriptor_t a, descriptor_t b, descriptor_t c, int n) {
  long i = GLOBAL_X + 1;
  if (i > n)
    return;
  CHECK_INDEX(a, i);
  CHECK_INDEX(b, i);
  CHECK_INDEX(c, i);
  ELEMENT(a, i) = ELEMENT(b, i) + TRIAD_SCALE * ELEMENT(c, i);
}

KERNEL(global_histogram, GLOBAL unsigned *bins, GLOBAL const unsigned *keys, int n) {
  long i = GLOBAL_X;
  if (i < n)
    ADD_UNSIGNED(&bins[keys[i] % BINS], 1U);
}

KERNEL(grid_stride, GLOBAL float *a, GLOBAL const float *b, GLOBAL const float *c, int n) {
  for (long i = GLOBAL_X; i < n; i += GRID_THREADS)
    a[i] = b[i] + (float)TRIAD_SCALE * c[i];
}

KERNEL(mandelbrot, GLOBAL unsigned *steps, GLOBAL const float *shift, int n) {
  int x = (int)GLOBAL_X;
  int y = (int)GLOBAL_Y;
  if (x >= n || y >= n)
    return;
  float c_re = ((float)x + shift[0]) * (3.0F / (float)n) - 2.0F;
  float c_im = ((float)y + shift[1]) * (3.0F / (float)n) - 1.5F;
  float re = 0;
  float im = 0;
  unsigned step = 0;
  for (; step < MAX_ESCAPE_STEPS && re * re + im * im <= 4.0F; step++) {
    float next = re * re - im * im + c_re;
    im = 2.0F * re * im + c_im;
    re = next;
  }
  steps[y * n + x] = step;
}

/* The matrix is in compressed rows. */
KERNEL(sparse_product, GLOBAL double *y, GLOBAL const int *starts, GLOBAL const int *columns,
       GLOBAL const double *values, GLOBAL const double *x, int n) {
  long row = GLOBAL_X;
  if (row >= n)
    return;
  double sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++)
    sum += values[k] * x[columns[k]];
  y[row] = sum;
}

KERNEL(stencil, GLOBAL float *out, GLOBAL const float *in, int n) {
  int x = (int)GLOBAL_X;
  int y = (int)GLOBAL_Y;
  if (x >= n || y >= n)
    return;
  int i = y * n + x;
  if (x > 0 && x < n - 1 && y > 0 && y < n - 1)
    out[i] = 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
  else
    out[i] = in[i];
}

/* The normal distribution, by formula 26.2.17 of Abramowitz and Stegun. */
HELPER float normal_below(float d) {
  float t = 1.0F / (1.0F + 0.2316419F * fabsf(d));
  float series =
      t * (0.31938153F +
           t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F))));
  float tail = 0.39894228F * expf(-0.5F * d * d) * series;
  return d > 0 ? 1.0F - tail : tail;
}

KERNEL(black_scholes, GLOBAL float *call, GLOBAL const float *price, GLOBAL const float *strike,
       GLOBAL const float *years, int n) {
  long i = GLOBAL_X;
  if (i >= n)
    return;
  float spread = VOLATILITY * sqrtf(years[i]);
  float d = (logf(price[i] / strike[i]) + INTEREST * years[i]) / spread + 0.5F * spread;
  call[i] = price[i] * normal_below(d) -
            strike[i] * expf(-INTEREST * years[i]) * normal_below(d - spread);
}
