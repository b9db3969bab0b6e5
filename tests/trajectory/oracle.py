"""The published attacks as their formulas read: plain Python, one pair at a time."""

import math
from collections import Counter, defaultdict

import pandas as pd

RADIUS = 6371.0088
FLOOR = 1e-6
OFFSETS = range(-24, 25)


def position(lat, lon):
    lat, lon = math.radians(lat), math.radians(lon)
    ring = RADIUS * math.cos(lat)
    return ring * math.cos(lon), ring * math.sin(lon), RADIUS * math.sin(lat)


def cell_of(lat, lon, metres=1000):
    height = metres / 1000 / (RADIUS * math.pi / 180)
    middle = min((math.floor((lat + 90) / height) + 0.5) * height - 90, 90)
    columns = max(1, math.floor(360 * math.cos(math.radians(middle)) / height))
    column = math.floor((lon + 180) % 360 / 360 * columns)
    return position(middle, (column + 0.5) / columns * 360 - 180)


def gauss(one, other, sigma=1.0):
    km = math.dist(one, other)
    return math.exp(-(km**2) / 2 / sigma**2) / (2 * math.pi * sigma**2) * (km <= 4.5 * sigma)


class Trace:
    def __init__(self, points):
        self.points = frozenset(points)
        self.ordered = sorted(self.points)
        self.visits = Counter(cell for _, cell in self.ordered)
        self.share = {cell: n / len(self.points) for cell, n in self.visits.items()}
        cells = defaultdict(list)
        for slot, cell in self.ordered:
            cells[slot].append(cell)
        self.at = {slot: dict.fromkeys(each, 1 / len(each)) for slot, each in cells.items()}

    def transitions(self):
        seen = Counter()
        for slot, here in self.at.items():
            for a, weight in here.items():
                for b, other in self.at.get(slot + 1, {}).items():
                    seen[a, b] += weight * other
        leaving = {a: sum(seen[a, b] for b in self.share) for a in self.share}
        return {
            (a, b): (seen[a, b] + self.share[b]) / (leaving[a] + 1)
            for a in self.share
            for b in self.share
        }

    def filled(self):
        chance, at = self.transitions(), dict(self.at)
        for first, last in zip(list(self.at), list(self.at)[1:], strict=False):
            for slot in range(first + 1, last if last - first <= 6 else 0):
                ahead, behind = self.at[first], self.at[last]
                for _ in range(slot - first):
                    ahead = {b: sum(ahead[a] * chance[a, b] for a in ahead) for b in self.share}
                for _ in range(last - slot):
                    behind = {a: sum(behind[b] * chance[a, b] for b in behind) for a in self.share}
                total = sum(ahead[r] * behind[r] for r in self.share)
                at[slot] = {r: ahead[r] * behind[r] / total for r in self.share}
        return at


def traces_of(frame, slot="1h", metres=1000):
    slots = (pd.to_datetime(frame["time"]) - pd.Timestamp(0)) // pd.Timedelta(slot)
    points = defaultdict(list)
    for user, when, lat, lon in zip(frame["user"], slots, frame["lat"], frame["lon"], strict=True):
        points[user].append((when, cell_of(lat, lon, metres)))
    return {user: Trace(each) for user, each in points.items()}


class Attacks:
    def __init__(self, known, release):
        self.known, self.release = traces_of(known), traces_of(release)
        self.crowd = Counter(cell for v in self.release.values() for _, cell in v.points)
        self.slots = {slot for v in self.release.values() for slot in v.at}
        every = self.slots | {slot for u in self.known.values() for slot in u.at}
        self.span = max(every) - min(every) + 1
        total = sum(1 / (1 + abs(p)) for p in OFFSETS)
        self.pi = {p: 1 / (1 + abs(p)) / total for p in OFFSETS}
        self.sigma, self.habit_sigma = dict.fromkeys(OFFSETS, 1.0), 1.0
        active = sum(len(u.at) for u in self.known.values()) / len(self.known)
        self.alone = (active + 1) / (self.span + 2)
        self.together, self.peak = 10 * self.alone / (1 + 9 * self.alone), 0
        self._everyone = {}

    def fit(self, pairs):
        pairs = [(self.known[u], self.release[v]) for u, v in pairs.items()]
        prior = self.pi
        for _ in range(30):
            n, squared = Counter(), Counter()
            for u, v in pairs:
                for slot, r in u.points:
                    terms = [
                        (p, math.dist(r, c), self.pi[p] * w * gauss(r, c, self.sigma[p]))
                        for p in OFFSETS
                        for c, w in v.at.get(slot - p, {}).items()
                    ]
                    total = FLOOR + sum(term[2] for term in terms)
                    for p, km, likelihood in terms:
                        n[p] += likelihood / total
                        squared[p] += likelihood / total * km**2
            self.pi = {p: (n[p] + 10 * prior[p]) / (n.total() + 10) for p in OFFSETS}
            self.sigma = {p: max((squared[p] / 2 + 5) / (n[p] + 5), 0.25) ** 0.5 for p in OFFSETS}
        self.habit_sigma = sum(self.pi[p] * self.sigma[p] ** 2 for p in OFFSETS) ** 0.5
        self.peak = max(OFFSETS, key=self.pi.get)
        both = sum(self._both_active(u, v) for u, v in pairs)
        mine, theirs = (sum(len(pair[side].at) for pair in pairs) for side in (0, 1))
        self.together = (both + 1) / (theirs + 2)
        self.alone = (mine - both + 1) / (self.span * len(pairs) - theirs + 2)

    def me(self, u, v):
        return len(u.points & v.points)

    def pois(self, u, v):
        chances = len(self.release) * len(self.slots)
        return sum(math.log(chances / self.crowd[cell]) for _, cell in u.points & v.points)

    def nflx(self, u, v):
        score = 0
        for r in u.visits.keys() & v.visits.keys():
            theirs = [slot for slot, cell in v.points if cell == r]
            gaps = [min(abs(slot - s) for s in theirs) for slot, cell in u.points if cell == r]
            often = math.exp(min(u.visits[r], v.visits[r], 4) / 2)
            score += (often + math.exp(-sum(gaps) / len(gaps) / 10)) / math.log(1 + self.crowd[r])
        return score

    def msq(self, u, v):
        apart = [math.dist(r, c) ** 2 for slot, r in u.points for c in v.at.get(slot, ())]
        return -sum(apart) / len(apart) if apart else -math.inf

    def hist(self, u, v):
        return -sum(
            a * math.log(2 * a / (a + other.share.get(r, 0)))
            for one, other in ((u, v), (v, u))
            for r, a in one.share.items()
        )

    def wyci(self, u, v):
        total = len(v.points) + 0.1 * len(self.crowd)
        return sum(math.log((v.visits[r] + 0.1) / total) for _, r in u.points)

    def hmm(self, u, v):
        chance, state, score, last = v.transitions(), None, 0, -math.inf
        for slot, r in u.ordered:
            if slot - last > 6:
                state = v.share
            else:
                for _ in range(slot - last):
                    state = {b: sum(state[a] * chance[a, b] for a in state) for b in state}
            state = {cell: p * (gauss(r, cell) + FLOOR) for cell, p in state.items()}
            total, last = sum(state.values()), slot
            state, score = {cell: p / total for cell, p in state.items()}, score + math.log(total)
        return score

    def _usual(self, r, v):
        def density(counts):
            return sum(n * gauss(r, cell, self.habit_sigma) for cell, n in counts.items())

        if r not in self._everyone:
            self._everyone[r] = density(self.crowd) / self.crowd.total()
        return (density(v.visits) + self._everyone[r]) / (len(v.points) + 1)

    def gm(self, u, v, order=0, pi=None):
        at, score = v.filled() if order else v.at, 0
        for slot, r in u.points:
            usual, density = self._usual(r, v), FLOOR
            for p, chance in (pi or self.pi).items():
                there = [w * gauss(r, c, self.sigma[p]) for c, w in at.get(slot - p, {}).items()]
                density += chance * (sum(there) if there else usual)
            score += math.log(density)
        return score

    def sm(self, u, v):
        return self.gm(u, v, pi={0: 1})

    def tm(self, u, v):
        score = 0
        for slot, r in u.points:
            offsets = [p for p in OFFSETS if (slot - p, r) in v.points]
            score += self.pi[min(offsets, key=lambda p: (abs(p), -p))] if offsets else 0
        return score

    def _both_active(self, u, v):
        return sum(slot - self.peak in v.at for slot in u.at)

    def gm_b(self, u, v):
        both, mine, theirs = self._both_active(u, v), len(u.at), len(v.at)
        return (
            self.gm(u, v)
            + both * math.log(self.together)
            + (theirs - both) * math.log(1 - self.together)
            + (mine - both) * math.log(self.alone)
            + (self.span - mine - theirs + both) * math.log(1 - self.alone)
        )

    def scores(self, method, **options):
        score = getattr(self, method.replace("-", "_"))
        return {
            (a, b): score(u, v, **options)
            for a, u in self.known.items()
            for b, v in self.release.items()
        }
