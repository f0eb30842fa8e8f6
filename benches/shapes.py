"""Compute shaders of any size, in the shapes that tend to make compilers quadratic."""

from collections.abc import Callable

HEADER = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Floats { float floats[]; };
layout(binding = 1) buffer Words { uint words[]; };
"""
PROLOGUE = """void main() {
uint id = gl_GlobalInvocationID.x, u = words[id], v = words[id + 1u];
float x = floats[id], y = floats[id + 1u];
"""
EPILOGUE = "floats[id] = x * 2.0 * 3.0; words[id] = u;\n}\n"


def lines(size: int, line: Callable[[int], str]) -> str:
    return "".join(line(at) + "\n" for at in range(size))


def shader(body: str, functions: str = "") -> str:
    return HEADER + functions + PROLOGUE + body + EPILOGUE


def float_chain(size: int) -> str:
    steps = ["x = x * y + {}.5;", "x = (x - y) * 0.5 * 0.{}1;"]
    steps += ["x = max(x, -{}.0);", "x += y / {}.5;"]
    return shader(lines(size, lambda at: steps[at % 4].format(at)))


def integer_chain(size: int) -> str:
    steps = ["u = u * 3u + {}u;", "u ^= v + {}u;", "u = (u >> 3) & 0xff{}u;", "u += v * {}u;"]
    return shader(lines(size, lambda at: steps[at % 4].format(at)))


def wide_sum(size: int) -> str:
    return shader(lines(size, lambda at: f"x += floats[id + {at + 2}u] * y * {at % 7}.5;"))


def branches(size: int) -> str:
    def branch(at: int) -> str:
        return f"if (u > {at}u) {{ x = x * y + {at}.0; words[{at}] = u; u = words[v]; }}"

    return shader(lines(size, branch))


def selects(size: int) -> str:
    return shader(lines(size, lambda at: f"if (x > {at}.0) {{ x = x * y; }} else {{ x += y; }}"))


def loops(size: int) -> str:
    def loop(at: int) -> str:
        return f"for (uint i = 0u; i < v; i++) {{ x += floats[i + {at}u] * y; }}"

    return shader(lines(size, loop))


def cases(size: int) -> str:
    def case(at: int) -> str:
        body = f"float t = x * {at}.5; if (t > y) t -= y; x = t; u += {at}u;"
        return f"case {at}u: {{ {body} break; }}"

    return shader(f"switch (v) {{\n{lines(size, case)}}}\n")


def breaks(size: int) -> str:
    body = lines(size, lambda at: f"x = x * y + {at}.0; if (x > floats[i + {at}u]) break;")
    return shader(f"for (uint i = 0u; i < v; i++) {{\n{body}}}\n")


def calls(size: int) -> str:
    def function(at: int) -> str:
        return f"float f{at}(float a, float b) {{ return a * b + {at}.0; }}"

    return shader(lines(size, lambda at: f"x = f{at}(x, y);"), lines(size, function))


SHAPES: dict[str, Callable[[int], str]] = {
    "Chain of floats": float_chain,
    "Chain of integers": integer_chain,
    "Wide sum": wide_sum,
    "Branches with stores": branches,
    "Branches without effects": selects,
    "Loops": loops,
    "Cases of a switch": cases,
    "Breaks from a loop": breaks,
    "Functions": calls,
}
