"""Generated, seeded data for the lessons. Nobody in it is real."""

from privnb.datasets._city import city
from privnb.datasets._hospital import hospital
from privnb.datasets._networks import social_network
from privnb.datasets._people import people, voters
from privnb.datasets._profiles import profiles
from privnb.datasets._ratings import ratings
from privnb.datasets._survey import survey
from privnb.datasets._texts import messages

__all__ = [
    "city",
    "hospital",
    "messages",
    "people",
    "profiles",
    "ratings",
    "social_network",
    "survey",
    "voters",
]
