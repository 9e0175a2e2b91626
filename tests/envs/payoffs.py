"""The two reward schemes, as the manual states them."""


def win(players, winners):
    if not winners:
        return [0.0] * players
    return [(players * (seat in winners) / len(winners) - 1) / (players - 1) for seat in range(players)]


def margin(progress):
    return [mine - (sum(progress) - mine) / (len(progress) - 1) for mine in progress]
