// A work-group sums one soft-thresholded row of `values` (row-major); a work-item shrinks one entry.
__kernel void shrunk_sums(__global const float *values, float threshold, __local float *shrunk,
                          __global float *sums)
{
    float value = values[get_global_id(0)];
    shrunk[get_local_id(0)] = value - clamp(value, -threshold, threshold);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        float sum = 0.0f;
        for (int i = 0; i < (int)get_local_size(0); i++)
            sum += shrunk[i];
        sums[get_group_id(0)] = sum;
    }
}
