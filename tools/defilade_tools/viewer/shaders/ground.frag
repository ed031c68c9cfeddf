// The terrain. It is drawn again only when it or the camera changes. Alpha says where an overlay may show.
uniform usampler2D tiles;  // the tile; then a bit for each neighbour that is alike, a wall, and cover
uniform usampler2D looks;  // by tile: its colour; and below that, its look and whether a layer shows on it
uniform vec2 origin;       // of the texture, from the bottom left of the screen
uniform vec2 extent;       // of the map, in texels
uniform float pixels;      // to a texel
out vec4 result;

const uint EAST = 1u, WEST = 2u, SOUTH = 4u, NORTH = 8u, SOUTH_EAST = 16u, SOUTH_WEST = 32u, NORTH_EAST = 64u,
    NORTH_WEST = 128u;

float inside(float depth) { return clamp(depth * pixels + 0.5, 0.0, 1.0); }

// How far a point is from the nearest of the neighbours in `mask`.
float gap(vec2 at, uint mask) {
    bvec2 far = greaterThan(at, vec2(0.5));
    vec2 edge = min(at, 1.0 - at);
    uint corner = far.y ? (far.x ? SOUTH_EAST : SOUTH_WEST) : (far.x ? NORTH_EAST : NORTH_WEST);
    float across = (mask & (far.x ? EAST : WEST)) != 0u ? edge.x : 1.0;
    float down = (mask & (far.y ? SOUTH : NORTH)) != 0u ? edge.y : 1.0;
    float rounded = max(across, down) < 0.3 ? 0.3 - length(0.3 - edge) : min(across, down);
    return min(rounded, (mask & corner) != 0u ? length(edge) : 1.0);
}

float noise(vec2 cell) { return fract(dot(fract(cell * vec2(0.7548, 0.5698)), fract(cell.yx * 0.3183) * 17.0 + 3.0)); }

vec3 colour_of(int tile) { return vec3(texelFetch(looks, ivec2(tile, 0), 0).rgb) / 255.0; }

// Of discs scattered one to a square, the nearest: the way from its middle to the point, and its own chance number.
vec3 nearest_disc(vec2 point) {
    vec3 best = vec3(9.0);
    for (int corner = 0; corner < 4; corner++) {
        vec2 square = floor(point - 0.5) + vec2(corner & 1, corner >> 1);
        vec2 chance = fract(sin(mod(square, 64.0) * mat2(12.99, 78.23, 39.35, 11.14)) * 437.585);
        vec2 offset = point - square - 0.25 - 0.5 * chance;
        if (length(offset) < length(best.xy)) best = vec3(offset, chance.x);
    }
    return best;
}

void main() {
    vec2 point = vec2(gl_FragCoord.x - origin.x, origin.y - gl_FragCoord.y) / pixels;
    if (any(lessThan(point, vec2(0.0))) || any(greaterThanEqual(point, extent))) {
        result = vec4(VOID, 0.0);
        return;
    }
    uvec4 cell = texelFetch(tiles, ivec2(point), 0);
    uvec4 kind = texelFetch(looks, ivec2(cell.r, 1), 0);
    int look = int(kind.r);
    bool is_flat = look == OPEN || look == SLOW || look == FOLIAGE || look == RUBBLE;
    vec3 own = colour_of(int(cell.r));
    vec2 at = fract(point);
    float detail = smoothstep(3.0, 9.0, pixels), depth = gap(at, ~cell.g), grain = noise(floor(point));

    vec3 colour = colour_of(OPEN) * (1.0 + detail * (0.08 * grain - 0.04));
    colour += 0.022 * detail * step(min(at.x, at.y) * pixels, 1.0);
    if (look == SLOW) {
        float hatch = inside(0.035 - abs(fract((point.x + point.y) * 2.0) - 0.5) * 0.35);
        colour = mix(colour, own * (1.0 + 0.3 * hatch * detail), mix(1.0, inside(depth), detail));
    } else if (OWN_TILES && is_flat && int(cell.r) != OPEN) {
        vec3 disc = nearest_disc(point * (look == FOLIAGE ? 1.5 : 3.0));
        float away = length(disc.xy), lit = -(disc.x + disc.y), tone = 0.08 * grain - 0.04;
        if (look == FOLIAGE) tone = mix(-0.45, 0.35 * lit + 0.3 * disc.z, inside((0.58 - away) / 1.5));
        if (look == RUBBLE) tone = mix(-0.2, 0.25 + lit, inside((0.2 + 0.2 * disc.z - away) / 3.0));
        float edge = look == FOLIAGE ? depth - 0.22 * away * away : depth;  // leaves make a ragged edge
        colour = mix(colour, own * (1.0 + detail * tone), mix(1.0, inside(edge), detail));
    }
    // Light comes from the top left.
    float shade = min((cell.b & WEST) != 0u ? at.x : 1.0, (cell.b & NORTH) != 0u ? at.y : 1.0);
    shade = min(shade, (cell.b & NORTH_WEST) != 0u ? length(at) : 1.0);
    colour *= 1.0 - 0.5 * detail * (1.0 - smoothstep(0.0, 0.5, shade));

    vec3 solid = colour;
    float share = 0.0;
    if (is_flat) {
        // A sheltered cell is lit from the side that shields it.
        vec4 sides = vec4(notEqual(uvec4(cell.a) & uvec4(EAST, WEST, SOUTH, NORTH), uvec4(0u)));
        vec4 away = vec4(1.0 - at.x, at.x, 1.0 - at.y, at.y), along = abs(at.yyxx - 0.5);
        vec4 lee = sides * clamp((0.42 - away - 0.9 * along) * pixels + 0.5, 0.0, 1.0);
        colour = mix(colour, colour_of(COVER), 0.36 * detail * max(max(lee.x, lee.y), max(lee.z, lee.w)));
    } else if (look == WATER) {
        float ripple = abs(fract(point.y * 2.0 + 0.16 * sin(point.x * 6.283)) - 0.5) * 0.5;
        solid = own * (1.0 + detail * (0.2 * inside(0.025 - ripple) + 0.4 * inside(0.1 - depth)));
        share = inside(depth);
    } else if (look == COVER) {
        float course = floor(at.y * 3.0);
        vec2 bag = abs(fract(vec2(at.x * 2.0 + course * 0.5, at.y * 3.0)) - 0.5);
        float seam = inside(0.022 - min((0.5 - bag.x) / 2.0, (0.5 - bag.y) / 3.0));
        solid = own * (1.0 - detail * max(0.3 * seam, 0.5 * inside(0.13 - depth)));
        share = inside(depth - 0.06);
    } else if (OWN_TILES && look == BARRIER) {
        vec2 mesh = abs(fract(vec2(point.x + point.y, point.x - point.y) * 2.0) - 0.5) * 0.35;
        solid = own * (1.0 + detail * (0.5 * inside(min(0.5, max(0.03 - min(mesh.x, mesh.y), 0.12 - depth))) - 0.25));
        share = inside(depth - 0.04);
    } else {
        float lit = min((cell.g & WEST) == 0u ? at.x : 1.0, (cell.g & NORTH) == 0u ? at.y : 1.0);
        float dark = min((cell.g & EAST) == 0u ? 1.0 - at.x : 1.0, (cell.g & SOUTH) == 0u ? (1.0 - at.y) * 0.5 : 1.0);
        solid = look == WALL ? own * 0.86 : own * (1.0 - 0.35 * detail * step(fract(at.x * 3.0), 0.2));
        solid *= mix(1.0 + 0.3 * detail * inside(0.08 - lit), 1.0 - 0.4 * detail, inside(0.1 - dark));
        share = 1.0;
    }
    solid = mix(solid, colour, 0.45 * (1.0 - detail));  // from far off, or it would drown the units
    share = is_flat ? 0.0 : mix(1.0, share, detail);
    colour = mix(colour, solid, share);
#if HAS_RELIEF
    colour = mix(in_relief(colour, point, pixels, 1.0 - share), colour, 0.6 * share);
#endif
    // A layer at full strength would hide leaves and hills.
    float strength = look == FOLIAGE ? 0.5 : HAS_RELIEF == 1 ? 0.75 : 1.0;
    result = vec4(colour, strength * (kind.g != 0u ? 1.0 : is_flat ? 0.0 : 1.0 - share));
}
