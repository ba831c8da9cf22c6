// Scalar functions with the results that NumPy gives. GLSL leaves many edge cases undefined, and lets drivers
// approximate others coarsely. A shader gets only the functions that it uses; each starts after a blank line.

float notANumber() { return intBitsToFloat(0x7FC00000); }

float infinity() { return intBitsToFloat(0x7F800000); }

// By its bits, because compilers may assume that a float equals itself.
bool isNan(float a) { return (floatBitsToInt(a) & 0x7FFFFFFF) > 0x7F800000; }

// The compiler does not know that `zero` is 0, so it cannot simplify across this call as if floats were real numbers.
float hidden(float a, int zero) { return intBitsToFloat(floatBitsToInt(a) ^ zero); }

float withSignOf(float size, float a) {
    // Merging the bits by masks is miscompiled by Mesa 22.3 inside powF.
    return floatBitsToInt(a) < 0 ? -abs(size) : abs(size);
}

// Both operands are tested, or a compiler may turn what is left into max(), which drops a NaN.
float maxF(float a, float b) { return (a > b || isNan(a)) && !isNan(b) ? a : b; }

float minF(float a, float b) { return (a < b || isNan(a)) && !isNan(b) ? a : b; }

// In integers, a maximum with 0 keeps a NaN at a third of the cost. A tile has dozens, in nearly every layer.
float positivePart(float a) { return uint(floatBitsToInt(a)) - 0x80000000u <= 0x7F800000u ? 0.0 : a; }

float negativePart(float a) { return uint(floatBitsToInt(a)) <= 0x7F800000u ? 0.0 : a; }

int exponentOf(float a) { return floatBitsToInt(a) >> 23 & 255; }

int digitsOf(float a) { return floatBitsToInt(a) & 0x7FFFFF | 0x800000; }

bool isOrdinary(int exponent) { return uint(exponent - 1) < 254u; }

// A GPU multiplies by a reciprocal, so 41 / 41 can fall short of 1. The remainder mends that. It is found in integers,
// which no compiler may round or simplify, and it is small, so the bits that overflow cancel.
float divF(float a, float b) {
    int y = digitsOf(b), isLess = int(digitsOf(a) < y), x = digitsOf(a) << isLess;
    int exponent = exponentOf(a) - exponentOf(b) + 127 - isLess;
    float inverse = 1.0 / float(y);
    int q = int(float(x) * inverse * 8388608.0);
    q += int(floor(float((x << 23) - q * y) * inverse));
    q += int(2 * ((x << 23) - q * y) > y);
    int bits = (floatBitsToInt(a) ^ floatBitsToInt(b)) & ~0x7FFFFFFF | (exponent - 1 << 23) + q;
    bool isInRange = isOrdinary(exponentOf(a)) && isOrdinary(exponentOf(b)) && isOrdinary(exponent);
    return isInRange ? intBitsToFloat(bits) : a / b;
}

float roughSqrt(float a) { return a < 0.0 ? notANumber() : sqrt(a); }

// Mended as a quotient is, or the root of 49 could fall short of 7.
float sqrtF(float a) {
    int exponent = exponentOf(a), x = digitsOf(a) << (~exponent & 1), q = int(sqrt(float(x) * 8388608.0));
    q += int(floor(float((x << 23) - q * q) / float(2 * q)));
    q += int((x << 23) - q * q > q);
    return a > 0.0 && isOrdinary(exponent) ? intBitsToFloat((exponent + 125 >> 1 << 23) + q) : roughSqrt(a);
}

float expF(float a) { return isNan(a) ? a : a > 88.72283 ? infinity() : exp(a); }

// log(1 + a) for small a, where the built-in logarithm promises only an absolute error.
float logNearOne(float a) {
    float z = a / (2.0 + a), zz = z * z;
    return 2.0 * z * (1.0 + zz * (1.0 / 3.0 + zz * (0.2 + zz / 7.0)));
}

float logF(float a) {
    float ordinary = abs(a - 1.0) < 0.25 ? logNearOne(a - 1.0) : log(a);
    return isNan(a) || a < 0.0 ? notANumber() : a == 0.0 ? -infinity() : a > 3.4028234e38 ? a : ordinary;
}

float log1pF(float a) { return abs(a) < 0.25 ? logNearOne(a) : logF(1.0 + a); }

float expm1F(float a) {
    float series = a * (1.0 + a * (0.5 + a * (1.0 / 6.0 + a * (1.0 / 24.0 + a * (1.0 / 120.0 + a / 720.0)))));
    return abs(a) < 0.25 ? series : expF(a) - 1.0;
}

uint highProduct(uint a, uint b) {
    uint across = (a >> 16) * (b & 65535u) + ((a & 65535u) * (b & 65535u) >> 16);
    return (a >> 16) * (b >> 16) + (across >> 16) + ((a & 65535u) * (b >> 16) + (across & 65535u) >> 16);
}

// The binary digits of 1 / (2 pi), 32 at a time. Word 1 starts at the point.
uint inverseTurn(int word) {
    uint early = word == 1 ? 0x28BE60DBu : word == 2 ? 0x9391054Au : word == 3 ? 0x7F09D5F4u : 0u;
    return word == 4 ? 0x7D4D3770u : word == 5 ? 0x36D8A566u : word == 6 ? 0x4F10E410u : word == 7 ? 0x7F9458EAu : early;
}

uint inverseTurnFrom(int digit) {
    return inverseTurn(digit >> 5) << (digit & 31) | inverseTurn((digit >> 5) + 1) >> 1 >> (~digit & 31);
}

// The sine and cosine of |a|. Built-in ones are accurate only near zero. By Payne and Hanek's method, the share of a
// turn that is left over is found in integers, from just those digits of 1 / (2 pi) that matter at the size of a.
vec2 onCircle(float a) {
    int digit = max(exponentOf(a) - 118, 0);
    uint digits = uint(digitsOf(a)), middle = inverseTurnFrom(digit + 32);
    uint carried = highProduct(digits, inverseTurnFrom(digit + 64)), low = digits * middle + carried;
    uint high = digits * inverseTurnFrom(digit) + highProduct(digits, middle) + uint(low < carried);
    bool isSmall = abs(a) < 0.785;
    uint quarter = isSmall ? 0u : high + 0x20000000u >> 30;
    float x = isSmall ? abs(a) : (float(int(high << 2 | low >> 30)) + float(low << 2) / 4294967296.0) * 3.6572952e-10;
    float xx = x * x, s = x - x * xx * (1.0 / 6.0 - xx * (1.0 / 120.0 - xx * (1.0 / 5040.0 - xx / 362880.0)));
    float c = 1.0 - xx * (0.5 - xx * (1.0 / 24.0 - xx * (1.0 / 720.0 - xx * (1.0 / 40320.0 - xx / 3628800.0))));
    vec2 turned = (quarter & 1u) == 0u ? vec2(s, c) : vec2(c, -s);
    return exponentOf(a) == 255 ? vec2(notANumber()) : quarter < 2u ? turned : -turned;
}

float sinF(float a) { return intBitsToFloat(floatBitsToInt(onCircle(a).x) ^ floatBitsToInt(a) & ~0x7FFFFFFF); }

float cosF(float a) { return onCircle(a).y; }

float tanF(float a) { return sinF(a) / cosF(a); }

float atanF(float a) {
    float x = abs(a), start = x > 2.4142137 ? 1.5707964 : x > 0.41421357 ? 0.7853982 : 0.0;
    float z = x > 2.4142137 ? -1.0 / x : x > 0.41421357 ? (x - 1.0) / (x + 1.0) : x, zz = z * z;
    float tail = 1.0 / 9.0 - zz * (1.0 / 11.0 - zz * (1.0 / 13.0 - zz / 15.0));
    return withSignOf(start + z * (1.0 - zz * (1.0 / 3.0 - zz * (0.2 - zz * (1.0 / 7.0 - zz * tail)))), a);
}

float asinF(float a) { return atanF(a / roughSqrt((1.0 - a) * (1.0 + a))); }

float acosF(float a) { return 2.0 * atanF(roughSqrt((1.0 - a) / (1.0 + a))); }

float tanhF(float a) {
    float t = expm1F(-2.0 * abs(a));
    return withSignOf(t / (t + 2.0), a);
}

float sinhF(float a) {
    return abs(a) > 20.0 ? withSignOf(expF(abs(a) - 0.6931472), a) : 0.5 * (expm1F(a) - expm1F(-a));
}

float coshF(float a) { return expF(a - 0.6931472) + expF(-a - 0.6931472); }

float asinhF(float a) {
    float x = abs(a);
    return withSignOf(x > 1e6 ? logF(x) + 0.6931472 : log1pF(x + x * x / (1.0 + sqrt(1.0 + x * x))), a);
}

float acoshF(float a) { return a > 1e6 ? logF(a) + 0.6931472 : log1pF(a - 1.0 + roughSqrt(a - 1.0) * sqrt(a + 1.0)); }

float powF(float a, float b) {
    bool whole = b == floor(b), odd = whole && fract(0.5 * b) == 0.5;
    float size = expF(b * logF(abs(a)));
    // Small powers in whole quarters are multiplied out, so that they are exact where they can be.
    // There is no loop, as a tile's dozens of them keep LLVM compiling for many minutes.
    bool isHalves = 2.0 * b == floor(2.0 * b);
    float root = sqrtF(abs(a)), base = whole ? abs(a) : isHalves ? root : sqrtF(root);
    float count = abs(b) * (whole ? 1.0 : isHalves ? 2.0 : 4.0);
    int bits = int(min(count, 128.0));
    float a1 = b < 0.0 ? 1.0 / base : base, a2 = a1 * a1, a4 = a2 * a2, a8 = a4 * a4, a16 = a8 * a8, a32 = a16 * a16;
    float product = ((bits & 1) != 0 ? a1 : 1.0) * ((bits & 2) != 0 ? a2 : 1.0) * ((bits & 4) != 0 ? a4 : 1.0);
    product = product * ((bits & 8) != 0 ? a8 : 1.0) * ((bits & 16) != 0 ? a16 : 1.0);
    product = product * ((bits & 32) != 0 ? a32 : 1.0) * ((bits & 64) != 0 ? a32 * a32 : 1.0);
    size = abs(a) == 1.0 ? 1.0 : count == floor(count) && count < 128.0 ? product : size;
    return a < 0.0 && a > -infinity() && !whole ? notANumber() : odd ? withSignOf(size, a) : size;
}

// Long division, which is exact where a - b * trunc(a / b) is not.
float fmodF(float a, float b) {
    float rest = abs(a), divisor = abs(b);
    if (isNan(a) || isNan(b) || rest > 3.4028234e38 || divisor < 1.1754944e-38) return notANumber();
    while (rest >= divisor) {
        float multiple = intBitsToFloat(floatBitsToInt(rest) & 0x7F800000 | floatBitsToInt(divisor) & 0x7FFFFF);
        rest -= multiple > rest ? 0.5 * multiple : multiple;
    }
    return withSignOf(rest, a);
}

int divU(int a, int b) { return b == 0 ? 0 : int(uint(a) / uint(b)); }

int divI(int a, int b) { return divU(abs(a), abs(b)) * ((a < 0) == (b < 0) ? 1 : -1); }

int powU(int a, int b) {
    int product = 1;
    for (uint rest = uint(b); rest != 0u; rest >>= 1, a *= a)
        product *= (rest & 1u) != 0u ? a : 1;
    return product;
}

int powI(int a, int b) { return b < 0 && abs(a) != 1 ? 0 : powU(a, b); }

int toInt(float a) { return a >= 2147483648.0 ? 0x7FFFFFFF : int(max(a, -2147483648.0)); }

bool isAllFinite(vec4 sizes) { return all(lessThan(floatBitsToUint(sizes), uvec4(0x7F800000u))); }

// Whether one of four sizes is lost in the rounding of the largest beside it, or all four have lost seven bits.
bool isDwarfed(vec4 sizes, vec4 largest) {
    return any(lessThan(sizes, largest * 7.6e-6)) || all(lessThanEqual(sizes, largest * 7.8e-3)) && largest != vec4(0);
}

// A weight of -0 marks a tap that the filter does not have.
vec4 unlessAdded(vec4 weights, float a) {
    return mix(weights * a, vec4(0), equal(floatBitsToInt(weights), ivec4(~0x7FFFFFFF)));
}

// A finite float16. Its small numbers are worked out, as a GPU may flush float32's own.
float fromHalf(int bits) {
    float size = (bits & 0x7C00) == 0 ? float(bits & 0x3FF) * 5.9604645e-8 : intBitsToFloat((bits & 0x7FFF) + 0x1C000 << 13);
    return bits > 0x7FFF ? -size : size;
}
