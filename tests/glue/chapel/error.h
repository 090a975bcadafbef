/* A stand-in: see chplrt.h. */
