"""What a root should hold, as the manual tells it. walk.py compares hpcpkg with this.

A build is ("lib", VERSION) or ("app", VERSION, LIB'S VERSION). An owner is REQUESTS or a stack,
and a stack has a name if it starts with a digit.
"""

import copy

REQUESTS = "requests"


def closure(builds):
    return {*builds, *(("lib", build[2]) for build in builds if build[0] == "app")}


def is_named(owner):
    return owner[0].isdigit()


def upgraded(build, name, version):
    if build[0] == name:
        return (name, max(build[1], version), *build[2:])
    return (*build[:2], max(build[2], version)) if name == "lib" else build


class Model:
    def __init__(self):
        self.roots = {REQUESTS: set()}
        self.ahead = {}  # for each stack, from a build of its lock to what `upgrade` made of it
        self.default = self.view = self.view_follows = None
        self.ever_in_view = set()
        self.has_strays = False  # installs that no generation reaches, and that may hold a name
        self.undo = []  # the words of each rollback that is sure to work, and what it gives

    def in_force(self, owners=None):
        return closure(set().union(*(self.roots[each] for each in owners or self.roots)))

    def wanted(self):
        return self.in_force() | closure({self.view} - {None})

    def in_view(self):
        return self.in_force([each for each in self.roots
                              if not is_named(each) or each == self.default])

    def move_view(self, moves, owners):
        if self.view_follows in self.roots:
            builds = self.in_force([self.view_follows])
            if self.view_follows in owners and len(builds) == 2:  # two of `lib` would clash
                self.view = min(builds)
        elif self.view not in self.in_force():
            self.view = moves.get(self.view, self.view)

    def remember(self, words, moves, owners):
        self.undo.append((words, copy.deepcopy((self.roots, self.ahead)), moves, owners))

    def install(self, build):
        self.roots[REQUESTS].add(build)
        self.undo.clear()

    def let_go(self, build):
        self.roots[REQUESTS].discard(build)
        self.has_strays = True
        self.undo.clear()

    def deploy(self, stack, builds):
        """A lock does not undo an upgrade for as long as it names what that replaced."""
        ahead = {old: new for old, new in self.ahead.get(stack, {}).items()
                 if old in closure(builds)}
        roots = {ahead.get(build, build) for build in builds}
        roots |= {ahead[build] for build in closure(roots & builds) if build in ahead}
        before = self.roots.get(stack, set())
        went, came = closure(before) - closure(roots), closure(roots) - closure(before)
        moves = {old: new for old in went for new in came if old[0] == new[0]}
        if is_named(stack) and before and roots != before:
            self.remember(["--stack", stack], moves, [stack])
        elif moves:
            self.remember([], moves, [stack])
        else:
            self.undo.clear()
        if is_named(stack) and not any(map(is_named, self.roots)):
            self.default = stack
        self.roots[stack], self.ahead[stack] = roots, ahead
        self.move_view(moves, [stack] if roots != before else [])

    def upgrade(self, name, version, only=None):
        builds = self.in_force([only]) if only else self.wanted()
        moves = {old: new for old in builds if (new := upgraded(old, name, version)) != old}
        owners = [each for each in ([only] if only else self.roots)
                  if self.in_force([each]) & set(moves)]
        if owners:
            self.remember(["--stack", only] if only else [], moves, owners)
        else:
            self.undo.clear()
        for owner in owners:
            own = {old: moves[old] for old in self.in_force([owner]) & set(moves)}
            earlier = self.ahead.get(owner, {})
            self.ahead[owner] = {**{old: own.get(new, new) for old, new in earlier.items()
                                    if old not in own.values()}, **own}
            self.roots[owner] = {own.get(build, build) for build in self.roots[owner]}
        self.move_view(moves, owners)

    def rollback(self):
        _, (self.roots, self.ahead), moves, owners = self.undo.pop()
        back = [old for old, new in moves.items() if new == self.view]
        self.move_view({self.view: back[0]} if back else {}, owners)
        return back

    def retire(self, stack):
        del self.roots[stack], self.ahead[stack]
        self.default = None if self.default == stack else self.default
        self.has_strays = True
        self.undo.clear()
