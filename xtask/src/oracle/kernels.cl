// Kernels with divergent control flow, and with vectors of bytes that live across blocks.

#define GLOBAL_ID (__builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x())

struct Settings { uint count; uchar mode; uchar shift; ushort limit; };

kernel void pick(global const uchar16 *first, global const uchar16 *second, global uchar16 *out, uint limit) {
    uint id = GLOBAL_ID;
    uchar16 pixel = first[id];
    for (uint step = 0; step < limit; step++) {
        out[id + step * 4096] = pixel;
        if ((id >> step) & 1) pixel = second[id + step];
    }
    out[id] = pixel;
}

kernel void threshold(global const uchar16 *in, global const uchar16 *masks, global uchar16 *out, global const uint *counts) {
    uint id = GLOBAL_ID;
    uchar16 pixel = in[id];
    for (uint step = 0; step < counts[id]; step++) {
        if (counts[step] & id) pixel = masks[id + step];
    }
    out[id] = pixel * pixel;
}

kernel void scale(constant struct Settings *settings, global uchar4 *pixels) {
    uint id = GLOBAL_ID;
    if (id >= settings->count) return;
    uchar4 pixel = pixels[id];
    if (settings->mode) pixel >>= settings->shift;
    if (id < settings->limit) pixels[id] = pixel;
}

kernel void search(global const int *keys, global int *found, int len) {
    int id = GLOBAL_ID, low = 0, high = len;
    while (low < high) {
        int middle = (low + high) / 2;
        if (keys[middle] == id) break;
        if (keys[middle] < id) low = middle + 1; else high = middle;
    }
    found[id] = low;
}

kernel void reduce(global const float *in, global float *out, local float *sums) {
    uint lane = __builtin_amdgcn_workitem_id_x();
    sums[lane] = in[GLOBAL_ID];
    for (uint half_len = 128; half_len > 0; half_len /= 2) {
        __builtin_amdgcn_s_barrier();
        if (lane < half_len) sums[lane] += sums[lane + half_len];
    }
    if (lane == 0) out[__builtin_amdgcn_workgroup_id_x()] = sums[0];
}

__attribute__((reqd_work_group_size(128, 2, 1)))
kernel void rows(global int *out, int rounds) {
    int row = __builtin_amdgcn_workitem_id_y(), wave = __builtin_amdgcn_workitem_id_x() / 64, total = 0;
    for (int i = 0; i < rounds; i++) {
        for (int j = 0; j < row + wave; j++) total += out[i * j];
    }
    out[GLOBAL_ID] = total;
}
