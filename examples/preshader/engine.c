/* The engine's side: fills each uniform buffer of one frame, and writes them and a triangle. */

#include <stdio.h>

#include "scene.frag.spv.preshader.h"
#include "scene.vert.spv.preshader.h"

#define SCALE(x, y) {x, 0, 0, 0, 0, y, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}

struct frame {
    float projection[16], view[16], model[16], time;
};

int main(void) {
    /* The renderer binds these to 0, and to 3 and up. */
    static unsigned char buffers[9][1024];
    const struct frame frame = {SCALE(0.5f, 0.5f), SCALE(1, -1), SCALE(2, 1), 3};
    memcpy(buffers[0], &frame, sizeof frame);

    /* All that a preshader adds: one call for each shader, whenever its sources change. */
    preshader_scene_vert(&frame, buffers[1]);
    preshader_scene_frag(&frame, buffers[2]);

    const float triangle[3][16] = {{-1, -1, 0.5f, 1}, {1, -1, 0.5f, 1}, {0, 1, 0.5f, 1}};
    FILE *uniforms = fopen("uniforms", "wb"), *mesh = fopen("triangle", "wb");
    return !(uniforms && fwrite(buffers, sizeof buffers, 1, uniforms) && !fclose(uniforms) &&
             mesh && fwrite(triangle, sizeof triangle, 1, mesh) && !fclose(mesh));
}
