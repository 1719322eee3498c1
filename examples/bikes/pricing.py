FREE_MINUTES = 5


def fare(minutes: int, rate: float) -> float:
    return max(minutes - FREE_MINUTES, 0) * rate
