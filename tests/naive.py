"""The paper's definitions, transcribed with Fractions and loops, to hold the exact model against."""

from fractions import Fraction
from itertools import combinations

from hypothesis import strategies as st

from mdlverify import Instance


def loss(h, distribution):
    return sum(
        m * (1 - p if y > 0 else p) for y, m, p in zip(h, distribution.mass, distribution.p_plus, strict=True)
    )


def distance(g, h, distribution):
    return sum(m for a, b, m in zip(g, h, distribution.mass, strict=True) if a != b)


def rho(g, h, distributions):
    return max(distance(g, h, each) for each in distributions)


def disagreement(rows):
    return [len(set(column)) > 1 for column in zip(*rows, strict=True)]


def theta(rows, distributions, centre, floor):
    def ratio(each, radius):
        ball = [h for h in rows if distance(h, centre, each) <= radius]
        return sum(m for m, split in zip(each.mass, disagreement(ball), strict=True) if split) / radius

    return max(ratio(each, max(floor, distance(h, centre, each))) for each in distributions for h in rows)


def nu_bar_of_two_distributions(losses):
    """With two distributions, some best mixture has at most two members."""
    best = min(map(max, losses))
    for (a, b), (c, d) in combinations(losses, 2):
        if (a - b) * (c - d) < 0:
            share = (d - c) / (a - b + d - c)
            best = min(best, share * a + (1 - share) * c)
    return best


_DENOMINATORS = st.sampled_from([1, 2, 4, 10, 12, 2**40, 2**52, 2**53 + 1, 3**50, 10**400])


@st.composite
def awkward_instances(draw, min_k=1, max_k=3):
    """Small, full of ties, and with denominators on both sides of 2^53 and 2^64."""
    points = draw(st.integers(1, 5))
    signs = st.lists(st.sampled_from([-1, 1]), min_size=points, max_size=points)
    distributions = []
    for _ in range(draw(st.integers(min_k, max_k))):
        total, scale = draw(_DENOMINATORS), draw(_DENOMINATORS)
        cuts = [0, *sorted(draw(st.integers(0, total)) for _ in range(points - 1)), total]
        mass = [Fraction(cuts[x + 1] - cuts[x], total) for x in range(points)]
        distributions.append((mass, [Fraction(draw(st.integers(0, scale)), scale) for _ in range(points)]))
    return Instance.of(draw(st.lists(signs, min_size=1, max_size=6)), distributions)
