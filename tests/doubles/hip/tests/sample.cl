/* Ready-made code for the tests to load. None of them launches it. */

global int table[3];

kernel void mixed(uchar a, ulong b, ushort c) {
  table[a] = (int)(b + c);
}

kernel __attribute__((reqd_work_group_size(128, 1, 1))) void tiled(uint n) {
  volatile local int tile[256];
  tile[n] = 1;
}
