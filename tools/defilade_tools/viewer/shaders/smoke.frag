// Smoke, over the ground and its layer. The result is premultiplied.
uniform sampler2D smoke;  // 1 in the cells where it lies
uniform vec2 origin;
uniform vec2 size;   // of the texture, in pixels
uniform float time;  // in ticks
out vec4 result;

float billows(vec2 point) { return sin(point.x + 1.3 * sin(point.y * 0.8)) * sin(point.y + 1.3 * sin(point.x * 0.7)); }

void main() {
    vec2 place = (gl_FragCoord.xy - origin) / vec2(size.x, -size.y), point = place * vec2(textureSize(smoke, 0));
    float swirl = 0.65 * billows(point * 1.7 + time * 0.05) + 0.35 * billows(point.yx * 3.9 - time * 0.08);
    float thickness = smoothstep(0.16, 0.75, texture(smoke, place).r + 0.15 * swirl);
    bool is_on_map = all(equal(place, clamp(place, 0.0, 1.0)));
    result = vec4(SMOKE * (0.93 + 0.1 * swirl), 1.0) * thickness * (0.68 + 0.08 * swirl) * float(is_on_map);
}
