"""A squad's plan, as a frame holds it."""

from typing import NamedTuple

import numpy as np

from defilade.ecs.planning import SCORE_PARTS
from defilade.replay.format import COURSES, ROLES, UNWEIGHED
from defilade.replay.frame import Frame

_DUTIES = {
    "fire": "it has a shot, and stays",
    "close": "it steps to a cell that has a shot",
    "watch": "it keeps ready, without a shot",
    "withdraw": "it steps away from fire",
    "reserve": "it has no place at the front yet",
    "flank": "it goes by a way of its own to a free cell with a shot",
}
_COURSE_WORDS = {
    "wait": "keep out of fire, or in cover",
    "hold": "fight those who already have a shot, and no more",
    "close": "bring every gun to bear",
    "concentrate": "take on only those that several can shoot",
}


class SquadPlan(NamedTuple):
    """One unit's `role`, and the plan that it is part of.

    - `roles`: of each of its squad, by row. Far from the front, a reserve is in no squad and has only its own.
    - `course`: the one that was chosen, or None in that case.
    - `scores`: of each course that was weighed: the damage a tick that it would do, less what it would draw.
    - `odds`: the squad's, against the enemies near it.
    """

    role: str
    roles: dict[int, str]
    course: str | None
    scores: dict[str, float]
    odds: float

    def lines(self) -> list[str]:
        """In words, as `why` gives it."""
        lines = [f"Role: {self.role}; {_DUTIES[self.role]}"]
        if self.course is None:
            return lines
        given = list(self.roles.values())
        counts = ", ".join(f"{given.count(role)} {role}" for role in ROLES if role in given)
        lines += [
            f"A squad of {len(given)}, at odds of {self.odds:.0%}: {counts}",
            "Expected exchange, in damage a tick:",
        ]
        for course, score in sorted(self.scores.items(), key=lambda each: (each[0] != self.course, -each[1])):
            lines.append(f"  {course} ({_COURSE_WORDS[course]}): {score:+.1f}" + " (chosen)" * (course == self.course))
        return lines


def plan_in(frame: Frame, row: int) -> SquadPlan | None:
    """None if the unit in this row has no role."""
    roles, leaders = frame.units("role") * frame.units("alive"), frame.units("leader")
    if not roles[row]:
        return None
    role, leader = ROLES[roles[row] - 1], int(leaders[row])
    if not 0 <= leader < len(roles):
        return SquadPlan(role, {row: role}, None, {}, 0.5)
    members = np.flatnonzero((leaders == leader) & (roles > 0)).tolist()
    parts = {course: int(frame.units(f"to_{course}")[leader]) for course in COURSES}
    return SquadPlan(
        role,
        {member: ROLES[roles[member] - 1] for member in members},
        COURSES[frame.units("course")[leader]],
        {course: each / SCORE_PARTS for course, each in parts.items() if each != UNWEIGHED},
        int(frame.units("odds")[leader]) / 100,
    )
