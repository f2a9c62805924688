"""Seeded schemas and statements, valid and invalid.

Each column draws its values from a small pool, so that writes collide, conditions hold and queries find rows. Most
invalid statements are valid ones that break a single rule (`Draft.slip`); the rest are listed in `mistakes`.
"""

from .episode import TRUNCATE, episode

__all__ = ["TRUNCATE", "episode"]
