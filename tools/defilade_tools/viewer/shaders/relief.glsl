// Light, contours and cliffs. It is put before ground.frag, for a map that has heights.
uniform sampler2D relief;  // height in contour intervals, light, a bit for each cliff, and height as a share of the top

const ivec2 STEPS[8] = ivec2[8](
    ivec2(1, 0), ivec2(-1, 0), ivec2(0, 1), ivec2(0, -1), ivec2(1, 1), ivec2(-1, 1), ivec2(1, -1), ivec2(-1, -1));

// A quadratic B-spline's weights, and their slopes, for the cells before, at and after a point.
vec3 weights(float t) { return vec3(0.5 * (1.0 - t) * (1.0 - t), 0.5 + t * (1.0 - t), 0.5 * t * t); }
vec3 slopes(float t) { return vec3(t - 1.0, 1.0 - 2.0 * t, t); }

// `paint` on the ground at `point`. Contours and cliffs are drawn on the share of it that is `bare`.
vec3 in_relief(vec3 paint, vec2 point, float pixels, float bare) {
    ivec2 cell = ivec2(point), last = textureSize(relief, 0) - 1;
    vec2 at = fract(point), rise = vec2(0.0);
    vec3 across = weights(at.x), down = weights(at.y), eastward = slopes(at.x), southward = slopes(at.y);
    vec4 own = texelFetch(relief, cell, 0), change = vec4(0.0), edges = vec4(1.0 - at.x, at.x, 1.0 - at.y, at.y);
    float to_brink = 1.0, to_foot = 1.0, along = 0.0;
    for (int side = 0; side < 8; side++) {
        ivec2 place = STEPS[side] + 1;
        vec4 other = texelFetch(relief, clamp(cell + STEPS[side], ivec2(0), last), 0) - own;
        if ((int(own.b) >> side & 1) == 0) {  // nothing is smoothed across a cliff
            change += other * across[place.x] * down[place.y];
            rise += other.r * vec2(eastward[place.x] * down[place.y], across[place.x] * southward[place.y]);
        } else if (side < 4 && other.r < 0.0) {
            to_brink = min(to_brink, edges[side & 3]);
        } else if (side < 4 && edges[side & 3] < to_foot) {
            to_foot = edges[side & 3];
            along = side < 2 ? at.y : at.x;
        }
    }
    vec4 here = own + change;
    float light = (here.g - 0.4) / 0.6;
    paint = paint * (0.62 + 0.76 * light) + mix(vec3(0.03, 0.05, 0.05), vec3(0.24, 0.22, 0.14), here.a) * light * 1.1;

    // A hair above each level, so that a plateau at a round height is not all contour.
    float level = here.r - 0.03, steepness = length(rise) / pixels;
    float contour = clamp(1.0 - abs(level - round(level)) / max(steepness, 1e-5), 0.0, 1.0);
    contour *= step(0.5, level) * (1.0 - smoothstep(0.15, 0.35, steepness));  // or they would merge
    paint = mix(paint, CONTOUR, bare * contour * (int(round(level)) % 5 == 0 ? 0.5 : 0.28));

    // The top of a cliff has a bright lip, and teeth point down from it.
    bare *= mix(0.3, 1.0, smoothstep(3.0, 12.0, pixels));  // from far off, or cliffs would drown the units
    float tooth = 0.1 + 0.3 * abs(fract(along * 3.0) * 2.0 - 1.0);
    paint *= 1.0 - 0.55 * bare * (1.0 - smoothstep(0.0, 0.8, to_foot));
    paint = mix(paint, CLIFF * 0.62, bare * clamp((tooth - to_foot) * pixels + 0.5, 0.0, 1.0) * step(to_foot, 0.5));
    return mix(paint, CLIFF, bare * clamp((0.07 - to_brink) * pixels + 0.8, 0.0, 1.0) * step(to_brink, 0.5));
}
