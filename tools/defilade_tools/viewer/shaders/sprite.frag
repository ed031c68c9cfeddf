// Shapes as distances from an edge, in pixels. The result is premultiplied.
// Software GL runs every branch, so boxes and text, which cover the most pixels, get a PLAIN build of their own.
uniform sampler2D atlas;
in vec2 at;
flat in vec4 colour, details;
flat in vec2 half_size, facing;
flat in int shape;
out vec4 result;

const vec3 INK = vec3(0.03, 0.04, 0.05);

float fill(float outside) { return clamp(0.5 - outside, 0.0, 1.0); }
vec4 over(vec4 under, vec3 paint, float outside) { return mix(under, vec4(paint, 1.0), fill(outside)); }
float bar(vec2 point, vec2 reach) { return max(abs(point.x) - reach.x, abs(point.y) - reach.y); }
float plus(vec2 point, vec2 reach) { return min(bar(point, reach), bar(point.yx, reach)); }
float triangle(vec2 point, float inner) { return max(abs(point.x) * 0.866 - point.y * 0.5, point.y) - inner; }
vec2 tilted(vec2 point) { return vec2(point.x + point.y, point.x - point.y) * 0.7071; }

float body(int form, float radius) {
    vec2 side = abs(at);
    return form == 0 ? length(at) - radius
         : form == 1 ? max(side.x, side.y) - 0.88 * radius
         : form == 2 ? (side.x + side.y) * 0.7071 - 0.86 * radius
         : form == 3 ? triangle(at, 0.7 * radius)
         : form == 4 ? plus(at, vec2(1.05, 0.52) * radius)
         : form == 5 ? triangle(-at, 0.7 * radius)
         : max(side.y, side.x * 0.866 + side.y * 0.5) - 0.92 * radius;
}

float emblem(int kind, float radius) {
    vec2 stroke = vec2(0.52, 0.14) * radius;
    return kind == 1 ? length(at) - 0.3 * radius
         : kind == 2 ? bar(at, stroke)
         : kind == 3 ? bar(at.yx, stroke)
         : kind == 4 ? plus(at, stroke)
         : kind == 5 ? plus(tilted(at), stroke)
         : kind == 6 ? abs(length(at) - 0.42 * radius) - 0.11 * radius
         : bar(tilted(at), stroke);
}

vec4 unit() {
    float radius = half_size.x / UNIT_REACH, rim = clamp(0.2 * radius, 0.6, 3.0), health = details.x;
    float edge = body(int(details.y), radius);
    if (health < 0.0) return over(over(vec4(0.0), INK, edge) * 0.75, colour.rgb, abs(edge + rim) - 0.6 * rim);
    // An unarmed unit has a short nose where the others have a barrel, and a badge has neither.
    float reach = details.w < 0.0 ? -1.0 : 1.2 + 0.4 * details.w;
    vec2 ahead = vec2(dot(at, facing), at.y * facing.x - at.x * facing.y);
    float barrel = bar(ahead - vec2(0.5 * reach * radius, 0.0), vec2(0.5 * reach, 0.14) * radius);
    // The shadow keeps a unit clear of heat of its own hue.
    vec4 paint = vec4(INK, 1.0) * clamp(0.2 * radius - 0.5, 0.0, 0.75) * clamp(1.0 - edge / (0.4 * radius), 0.0, 1.0);
    paint = over(paint, INK, min(edge - 0.3 * rim, barrel - 0.7 * rim));
    paint = over(paint, mix(colour.rgb, vec3(1.0), 0.75), barrel);
    paint = over(paint, colour.rgb * (1.0 - 0.16 * at.y / radius), edge + 0.7 * rim);
    if (details.z > 0.0) paint = over(paint, INK, emblem(int(details.z), radius));
    if (health < 1.0 && radius > 3.5) {
        vec2 gauge = at + vec2(0.0, radius), size = vec2(0.85, 0.15) * radius;
        paint = over(paint, INK, bar(gauge, size + 0.7 * rim));
        vec3 tint = health > 0.35 ? vec3(0.92, 0.97, 0.94) : vec3(1.0, 0.78, 0.2);
        paint = over(paint, tint, max(bar(gauge, size), gauge.x - size.x * (2.0 * health - 1.0)));
    }
    return paint;
}

void main() {
    vec4 paint = vec4(colour.rgb, 1.0);
    float radius = half_size.x;
    if (shape == BOX || shape == DASHED) {
        float corner = min(details.x, min(half_size.x, half_size.y));
        vec2 beyond = abs(at) - half_size + corner;
        float edge = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - corner;
        paint *= fill(details.y > 0.0 ? abs(edge + 0.5 * details.y) - 0.5 * details.y : edge);
        if (!PLAIN && shape == DASHED) paint *= step(0.0, sin(atan(at.y, at.x) * details.z));
    } else if (PLAIN || shape == GLYPH) {
        paint *= texelFetch(atlas, ivec2(details.xy + at + half_size), 0).r;
    } else if (shape == UNIT) {
        paint = unit();
    } else if (shape == GLOW) {
        float light = max(1.0 - length(at) / radius, 0.0);
        paint = vec4(mix(colour.rgb, vec3(1.0), light * light), 0.6) * min(2.2 * light * light, 1.0);
    } else if (shape == STREAK) {
        float along = clamp(0.5 + 0.5 * at.x / radius, 0.0, 1.0);
        paint = vec4(mix(colour.rgb, vec3(1.0), 0.25 + 0.65 * along), 1.0) * (0.3 + 0.7 * along);
        paint *= fill(bar(at, half_size * vec2(1.0, 0.4 + 0.6 * along)));
    } else if (shape == CROSS) {
        float edge = plus(tilted(at), vec2(1.0, 0.2) * radius);
        paint = over(over(vec4(0.0), INK, edge - 0.15 * radius), colour.rgb, edge);
    } else if (shape == ARROW) {
        paint *= fill(triangle(vec2(at.y, -at.x), 0.5 * radius));
    } else {
        vec2 low = at - vec2(0.0, 0.2 * radius);
        float edge = triangle(low, 0.56 * radius);
        float stem = bar(low + vec2(0.0, 0.17 * radius), vec2(0.07, 0.2) * radius);
        paint = over(over(vec4(0.0), INK, edge), colour.rgb, edge + 0.12 * radius);
        paint = over(paint, INK, min(stem, length(low - vec2(0.0, 0.22 * radius)) - 0.09 * radius));
    }
    result = paint * colour.a;
}
