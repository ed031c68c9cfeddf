// The terrain under a layer and fog. This runs for every pixel of the map in every frame, so it does little.
uniform sampler2D ground;
uniform sampler2D field;  // the layer's level, 1 where a unit can stand, and fog
uniform sampler2D ramp;   // what each level adds to the colour of open ground, halved and centred on 0.5
uniform vec2 origin;
uniform vec2 size;  // of the field, in pixels
out vec4 result;

void main() {
    vec4 under = texelFetch(ground, ivec2(gl_FragCoord.xy), 0);
    vec3 here = texture(field, (gl_FragCoord.xy - origin) / vec2(size.x, -size.y)).rgb;
    // Dividing keeps the zeros of walls from dimming the cells beside them.
    float level = min(here.r / max(here.g, 0.01), 1.0);
    vec3 added = texelFetch(ramp, ivec2(level * 255.0 + 0.5, 0), 0).rgb * 2.0 - 256.0 / 255.0;
    // Fog is striped, so that the layer's true colour still shows between the stripes.
    float fog = clamp(here.b * 4.0 - 1.5, 0.0, 1.0), stripe = step(fract((gl_FragCoord.x + gl_FragCoord.y) / 6.0), 0.3);
    result = vec4(mix(under.rgb, VOID, 0.55 * fog) + added * under.a * (1.0 - 0.5 * fog * stripe), 1.0);
}
