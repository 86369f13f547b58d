"""Gymnasium's CartPole and Pendulum, stepped with Python's own numbers.

On single numbers NumPy is several times slower than `math`. Constants, resets and pictures are inherited,
and a test compares whole episodes with Gymnasium's.
"""

import math
from typing import Any

import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv, PendulumEnv

from infrastructure.agent import Array

Step = tuple[Array, float, bool, bool, dict[str, Any]]


class CartPole(CartPoleEnv):
    def step(self, action: Any) -> Step:
        is_usual = self.kinematics_integrator == "euler" and self.steps_beyond_terminated is None
        if not is_usual or self.state is None or action not in (0, 1):
            return super().step(action)
        place, speed, angle, spin = map(float, self.state)
        cos, sin, mass = math.cos(angle), math.sin(angle), self.total_mass
        push = (self.force_mag * (2 * action - 1) + self.polemass_length * (spin * spin) * sin) / mass
        torque = (self.gravity * sin - cos * push) / (
            self.length * (4 / 3 - self.masspole * (cos * cos) / mass)
        )
        acceleration = push - self.polemass_length * torque * cos / mass
        place, angle = place + self.tau * speed, angle + self.tau * spin
        if abs(place) > self.x_threshold or abs(angle) > self.theta_threshold_radians:
            return super().step(action)  # It keeps its own record of the episode's end.
        self.state = (place, speed + self.tau * acceleration, angle, spin + self.tau * torque)  # type: ignore[assignment]
        return np.array(self.state, dtype=np.float32), 1.0, False, False, {}


class Pendulum(PendulumEnv):
    def step(self, u: Any) -> Step:
        angle, spin = np.asarray(self.state).tolist()
        torque = min(max(float(u[0]), -self.max_torque), self.max_torque)
        tilt = (angle + math.pi) % math.tau - math.pi
        cost = tilt**2 + 0.1 * spin**2 + 0.001 * torque**2
        spin += (3 * self.g / (2 * self.l) * math.sin(angle) + 3 / (self.m * self.l**2) * torque) * self.dt
        spin = min(max(spin, -self.max_speed), self.max_speed)
        angle += spin * self.dt
        self.state = np.array((angle, spin))
        return np.array((math.cos(angle), math.sin(angle), spin), dtype=np.float32), -cost, False, False, {}
